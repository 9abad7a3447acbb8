import path from 'node:path';
import type { HclFunction, Names } from '../../hcl/eval/scope.ts';
import { spend } from '../../hcl/eval/steps.ts';
import { BUILTINS } from '../../hcl/functions/builtins.ts';
import type { FunctionHost } from '../../hcl/functions/host.ts';
import { withMarks } from '../../hcl/values/marks.ts';
import type { SecretsSeen } from '../../hcl/values/secrets.ts';
import type { Caches } from '../../support/cache.ts';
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
export const functionsOf = (file: ConfigFile, includes: Caller['includes']): Names<HclFunction> =>
  new FileFunctions(file, includes);

/** A class, since every file of every unit has one. */
class FileFunctions implements Names<HclFunction>, Caller, FunctionHost {
  constructor(
    readonly file: ConfigFile,
    readonly includes: Caller['includes'],
  ) {}

  keys(): string[] {
    return [...TERRAGRUNT_FUNCTIONS.keys(), ...BUILTINS.keys()];
  }

  get(name: string): HclFunction | undefined {
    const { unit } = this.file;
    const own = TERRAGRUNT_FUNCTIONS.get(name);
    if (own) spend(STEPS_PER_CALL);
    const bound = (own ?? BUILTINS.get(name))?.(this);
    return bound && (unit.onUnknownCall ?? unit.marksOfCall) ? this.#watched(bound) : bound;
  }

  #watched(bound: HclFunction): HclFunction {
    const { unit } = this.file;
    return (call) => {
      const result = bound(call);
      if (result.kind === 'unknown') unit.onUnknownCall?.(call, this.baseDir);
      return withMarks(result, unit.marksOfCall?.(call, result));
    };
  }

  /** Unlike Terragrunt's own functions, `file()` and its kin start from the file that calls them. */
  get baseDir(): string {
    return path.dirname(this.file.path);
  }

  get functions(): Names<HclFunction> {
    return this;
  }

  get secrets(): SecretsSeen {
    return this.file.unit.secrets;
  }

  get caches(): Caches {
    return this.file.unit.loader.caches;
  }

  readText(target: string): string {
    this.noteRead(target);
    return this.file.unit.loader.readText(target);
  }

  readBytes(target: string): Buffer {
    this.noteRead(target);
    return this.file.unit.loader.readBytes(target);
  }

  originalOf(target: string): string {
    return this.file.unit.loader.originalOf(target);
  }

  unwrittenFilesAt(target: string): string[] {
    const { loader } = this.file.unit;
    return [
      ...loader.unsavedFiles().filter((file) => isWithin(target, file)),
      ...loader.assumed.filesAt(target),
    ];
  }

  noteRead(target: string): void {
    this.file.unit.filesRead.add(target);
  }

  noteGlob(folder: string, pattern: string): void {
    this.file.unit.globsRead.push({ folder, pattern });
  }
}
