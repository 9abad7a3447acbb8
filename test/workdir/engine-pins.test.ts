import { expect, test } from 'vitest';
import { lockedRegistry } from '../../src/workdir/engine-pins.ts';
import { sandbox } from '../support/index.ts';

test('a lock file names its engine, whatever the encoding of its comments', () => {
  const text = '# Geprüft\nprovider "registry.terraform.io/hashicorp/null" {\n}\n';
  const box = sandbox({ '.terraform.lock.hcl': Buffer.from(text, 'latin1') });
  expect(lockedRegistry(box.root)).toMatchObject([{ kind: 'terraform' }]);
});
