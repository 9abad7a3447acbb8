// Readies a fresh clone. It runs before any package is installed, so it imports none up front.
import { existsSync } from 'node:fs';
import { npmIn } from './npm.js';

if (!existsSync('node_modules/rolldown')) {
  console.error('Installing the packages that build and test Terrafold. This happens once.');
  npmIn(process.cwd(), 'ci', '--include=dev');
}

const { freshCli } = await import('./bundle.js');
await freshCli();
