import { expect, test } from 'vitest';
import { project, remoteState } from '../backends/rig.ts';
import { describeWith } from '../support/index.ts';
import { resource, unitWith } from './rig.ts';

const rootWith = (file) => remoteState('local', `path = "\${get_terragrunt_dir()}/${file}"`);

describeWith(['tofu'], "a state in the unit's folder, named by an absolute path", () => {
  test('survives the init after a move, and is still given up for another path', async () => {
    const box = project({ 'root.hcl': rootWith('terraform.tfstate'), ...unitWith('db', resource('db')) });
    await box.ok('apply -auto-approve', 'db');
    const state = box.read('db/terraform.tfstate');
    await box.ok('mv db pg');
    await box.ok('plan -detailed-exitcode', 'pg');
    expect(box.read('pg/terraform.tfstate')).toBe(state);

    box.remove('pg/.terraform');
    box.write('root.hcl', rootWith('other.tfstate'));
    await box.ok('init -force-copy', 'pg');
    expect(box.read('pg/other.tfstate')).toContain('terraform_data');
    expect(box.read('pg/terraform.tfstate')).toBe('');
  });
});
