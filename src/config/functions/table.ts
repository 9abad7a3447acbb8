import path from 'node:path';
import type { HclFunction, Names } from '../../hcl/eval/scope.ts';
import { spend } from '../../hcl/eval/steps.ts';
import { BUILTINS } from '../../hcl/functions/builtins.ts';
import type { FunctionHost } from '../../hcl/functions/host.ts';
import { withMarks } from '../../hcl/values/marks.ts';
import { isWithin } from '../../support/fs/paths.ts';
import type { ConfigFile } from '../load/config-file.ts';
import type { Include } from '../load/includes.ts';
import { AWS_FUNCTIONS } from './aws.ts';
import { deepMerge } from './deep-merge.ts';
import { ENVIRONMENT_FUNCTIONS } from './environment.ts';
import { markGlobAsRead } from './mark-glob.ts';
import { PATH_FUNCTIONS } from './paths.ts';
import { READ_FUNCTIONS } from './read.ts';
import { runCmd } from './run-cmd.ts';
import { sopsDecryptFile } from './sops.ts';

/** Where a function is called from. */
export interface Caller {
  readonly file: ConfigFile;
  /** Absent within an include block. */
  readonly includes?: () => readonly Include[];
}

export type TerragruntFunction = (caller: Caller) => HclFunction;

const TERRAGRUNT_FUNCTIONS: ReadonlyMap<string, TerragruntFunction> = new Map(
  Object.entries({
    ...PATH_FUNCTIONS,
    ...ENVIRONMENT_FUNCTIONS,
    ...READ_FUNCTIONS,
    ...AWS_FUNCTIONS,
    mark_glob_as_read: markGlobAsRead,
    deep_merge: deepMerge,
    run_cmd: runCmd,
    sops_decrypt_file: sopsDecryptFile,
  }),
);

/** Most of them work with paths or files. */
const STEPS_PER_CALL = 40;

/** The functions of one file, each bound when it is called. */
export function functionsOf(file: ConfigFile, includes: Caller['includes']): Names<HclFunction> {
  const { unit } = file;
  // Unlike Terragrunt's own functions, `file()` and its kin start from the file that calls them.
  const baseDir = path.dirname(file.path);
  const functions: Names<HclFunction> = {
    keys: () => [...TERRAGRUNT_FUNCTIONS.keys(), ...BUILTINS.keys()],
    get(name) {
      const own = TERRAGRUNT_FUNCTIONS.get(name);
      if (own) spend(STEPS_PER_CALL);
      const bound = own?.({ file, includes }) ?? BUILTINS.get(name)?.(host);
      if (!bound || !(unit.onUnknownCall ?? unit.marksOfCall)) return bound;
      return (call) => {
        const result = bound(call);
        if (result.kind === 'unknown') unit.onUnknownCall?.(call, baseDir);
        return withMarks(result, unit.marksOfCall?.(call, result));
      };
    },
  };
  const noteRead = (target: string): string => {
    unit.filesRead.add(target);
    return target;
  };
  const host: FunctionHost = {
    baseDir,
    functions,
    secrets: unit.secrets,
    caches: unit.loader.caches,
    readText: (target) => unit.loader.readText(noteRead(target)),
    readBytes: (target) => unit.loader.readBytes(noteRead(target)),
    originalOf: (target) => unit.loader.originalOf(target),
    unwrittenFilesAt: (target) => [
      ...unit.loader.unsavedFiles().filter((file) => isWithin(target, file)),
      ...unit.loader.assumedFilesAt(target),
    ],
    noteRead,
    noteGlob: (folder, pattern) => unit.globsRead.push({ folder, pattern }),
  };
  return functions;
}
