import path from 'node:path';
import { defineFunction } from '../../hcl/eval/function.ts';
import { param } from '../../hcl/eval/param.ts';
import { SENSITIVE, withMarks } from '../../hcl/values/marks.ts';
import { STRING } from '../../hcl/values/type.ts';
import { stringValue } from '../../hcl/values/value.ts';
import { Cache } from '../../support/cache.ts';
import { Diagnostic, throwAsUnsupported } from '../../support/diagnostic.ts';
import type { Environment } from '../../support/environment.ts';
import { remember } from '../../support/memo.ts';
import type { Processes } from '../../support/process/processes.ts';
import { Pending } from '../../support/suspend.ts';
import { suggestPath } from '../../support/fs/suggest-path.ts';
import type { TerragruntFunction } from './table.ts';
import { SKIPPED_CALL } from '../schema/skipped.ts';

const PLAIN_TEXTS = new Cache<Map<string, Pending<string>>>('same-file');

export const sopsDecryptFile: TerragruntFunction = ({ file: { dir, unit } }) =>
  defineFunction({
    params: [param.string('path')],
    returns: STRING,
    run: (location) => {
      const { loader, credentials } = unit;
      const target = path.resolve(dir, location);
      unit.filesRead.add(target);
      if (unit.skipsSlowCalls) return SKIPPED_CALL;
      if (loader.kindOf(target) !== 'file') {
        throw new Diagnostic({
          summary: `There is no file to decrypt at ${target}`,
          fix: suggestPath(dir, target) ?? "Correct the path. A relative one starts from the unit's folder.",
        });
      }
      const env = credentials.base();
      const byCredentials = loader.caches.get(PLAIN_TEXTS, target, () => new Map());
      const start = (): Pending<string> => new Pending(decrypt(loader.options.processes, target, env));
      const text = remember(byCredentials, credentials.cacheKey(), start).get();
      // sops encrypts a file's values, and leaves its keys in plain sight.
      unit.secrets.notePublic(loader.readText(target));
      return withMarks(stringValue(text), new Set([SENSITIVE]));
    },
  });

async function decrypt(processes: Processes, file: string, env: Environment): Promise<string> {
  // Terragrunt has sops built in, so a program that cannot start is no fault of the config.
  const { exitCode, stdout, stderr } = await processes
    .capture({
      program: 'sops',
      args: ['--decrypt', file],
      // Where Terragrunt would look for a key file with a relative path.
      cwd: process.cwd(),
      env,
      mayPrompt: true,
    })
    .catch(throwAsUnsupported);
  if (exitCode === 0) return stdout;
  throw new Diagnostic({
    summary: `sops cannot decrypt ${file}`,
    detail: stderr.trim() || undefined,
    fix: 'Check that sops encrypted this file, and that you hold one of its keys.',
  });
}
