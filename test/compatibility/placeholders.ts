// Some stored names and values depend on the machine. A fixture has a placeholder for each, and these are the releases'
// rules for filling them in. Recording fails unless the release really follows them.
import { createHash } from 'node:crypto';
import { readFileSync, readlinkSync, realpathSync, statSync } from 'node:fs';
import { hostname } from 'node:os';
import which from 'which';
import type { Sandbox } from '../support/index.ts';

const digest = (text: string) => createHash('sha256').update(text).digest('hex').slice(0, 16);

export function placeholdersIn(box: Sandbox, engine = 'tofu'): Record<string, () => string> {
  const program = () => which.sync(engine, { path: box.env.PATH });
  const settings = () => box.read('../home/.terraformrc');
  const download = () => {
    const hashes = box.read('.terraform.lock.hcl').match(/(h1|zh):[^"]+/g);
    const entry = { release: 'example.com/test/tiny/1.0.0', hashes };
    return JSON.stringify(['complete', entry, program(), settings()]);
  };
  return {
    '<base>': () => box.path('..'),
    '<engine>': () => {
      const real = realpathSync(program());
      const { ino, size, mtimeMs, ctimeMs, mode } = statSync(real);
      return digest(`${real} ${ino} ${size}:${mtimeMs}:${ctimeMs}:${mode}`);
    },
    '<download>': () => digest(download()),
    '<entry>': () => {
      const source = JSON.stringify([program(), settings(), box.home, null, null, box.root]);
      return digest(JSON.stringify([download(), source, process.platform, process.arch]));
    },
    '<unit>': () => digest(box.path('unit')),
    '<space>': () => {
      const boot = readFileSync('/proc/sys/kernel/random/boot_id', 'utf8').trim();
      return `${hostname()} ${boot} ${readlinkSync('/proc/self/ns/pid')}`;
    },
    '<question>': () => {
      const options = 'diff --cached --raw --no-abbrev --find-renames -z --'.split(' ');
      const names = ['terragrunt.hcl.json', 'terragrunt.hcl', '*.tf', '*.tofu'];
      return digest([box.root, ...options, ...names.map((name) => `:(glob)**/${name}`)].join('\0'));
    },
    '<stamp>': () =>
      ['logs/HEAD', 'index', 'shallow']
        .map((name) => statSync(box.path('.git', name), { throwIfNoEntry: false }))
        .map((stats) => [stats?.ino, stats?.size, stats?.ctimeMs])
        .join(' '),
  };
}
