import { mkdirSync, mkdtempSync, realpathSync, symlinkSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { commandOf, programNames, provideProgram } from '../../scripts/programs.js';

/** The programs that the product itself looks for on PATH. */
const ON_PATH = ['tofu', 'terraform', 'sops', 'ageKeygen', 'conftest'];

export default async function setUp({ provide }) {
  const programs = {};
  for (const name of programNames) programs[name] = await provideProgram(name);

  const missing = programNames.filter((name) => !programs[name]);
  if (missing.length > 0 && process.env.CI === 'true') {
    throw new Error(
      `CI skips no suite, and these programs are missing: ${missing.join(', ')}. Install micromamba and chromium.`,
    );
  }

  // The real path, because temporary folders are behind a link on macOS.
  const scratch = realpathSync(mkdtempSync(path.join(tmpdir(), 'terrafold-test-')));
  const bin = path.join(scratch, 'bin');
  mkdirSync(bin);
  for (const name of ON_PATH) {
    if (programs[name]) symlinkSync(programs[name], path.join(bin, commandOf(name)));
  }

  const codeCache = path.join(scratch, 'code-cache/preload.cjs');
  mkdirSync(path.dirname(codeCache));
  symlinkSync(path.join(import.meta.dirname, 'code-cache.cjs'), codeCache);

  provide('rig', { programs, scratch, bin, codeCache, outsideEnv: { ...process.env } });
  return () => rm(scratch, { recursive: true, force: true, maxRetries: 3 });
}
