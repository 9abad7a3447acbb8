// npm runs this before it packs the project, and when it installs the project from git.
import {
  existsSync,
  mkdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  unlinkSync,
  writeFileSync,
} from 'node:fs';
import path from 'node:path';
import { npmIn } from './npm.js';

// To build a git URL, npm runs a second `npm install` in a temporary clone. That one inherits --global, so it
// replaces our global folder, and the dependencies in it, with a link to the clone, which is soon deleted.
// Each npm runs this script. The second has _PACOTE_NO_PREPARE_ set, and comes here first.
const { npm_config_global_prefix: prefix, npm_package_name: name, _PACOTE_NO_PREPARE_: inner } = process.env;
const clone = realpathSync('.');
const folder = prefix && path.join(prefix, process.platform === 'win32' ? '' : 'lib', 'node_modules', name);
const isLinked =
  path.basename(clone).startsWith('git-clone') && existsSync(folder) && realpathSync(folder) === clone;

if (!isLinked) await import('./setup.js');
else if (!inner) {
  // The first npm may still be unpacking dependencies, and through the link it would write into the build's.
  unlinkSync(folder);
  await import('./setup.js');
  rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
  mkdirSync(folder, { recursive: true });
  const { dependencies } = JSON.parse(readFileSync('package.json', 'utf8'));
  writeFileSync(path.join(folder, 'package.json'), JSON.stringify({ dependencies }));
  npmIn(folder, 'install', '--no-package-lock');
}
