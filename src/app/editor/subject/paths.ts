import path from 'node:path';
import { CONFIG_READERS } from '../../../config/load/calls.ts';
import type { ConfigFile } from '../../../config/load/config-file.ts';
import { readsFile } from '../../../module/reads/paths.ts';

/**
 * What a path names, and where a relative one starts:
 * - `file`: any file, from the folder of the file that holds the call
 * - `unit-file`: any file, from the unit's folder
 * - `config`: a config file or a unit's folder, from the unit's folder
 * - `source`: a module, or a template of a stack, which may be remote
 * - `above`: a name to look for in the folders above the unit
 */
export type PathUse = 'file' | 'unit-file' | 'config' | 'source' | 'above';

const ATTRIBUTES = new Map<string, PathUse>([
  ['include.path', 'file'],
  ['dependency.config_path', 'config'],
  ['dependencies.paths', 'config'],
  ['terraform.source', 'source'],
  ['unit.source', 'source'],
  ['stack.source', 'source'],
  ['extra_arguments.required_var_files', 'unit-file'],
  ['extra_arguments.optional_var_files', 'unit-file'],
]);

export const attributeUse = (block: string | undefined, name: string | undefined): PathUse | undefined =>
  ATTRIBUTES.get(`${block}.${name}`);

/** For a function whose first argument is a path. */
export function argumentUse(name: string): PathUse | undefined {
  if (name === 'find_in_parent_folders') return 'above';
  if (CONFIG_READERS.has(name)) return 'config';
  if (['read_tfvars_file', 'sops_decrypt_file', 'mark_as_read'].includes(name)) return 'unit-file';
  return readsFile(name) ? 'file' : undefined;
}

export const baseOf = (file: ConfigFile, use: PathUse): string =>
  use === 'file' ? path.dirname(file.path) : file.dir;
