import { hclString } from '../../hcl/syntax/write.ts';
import { relativePath } from '../../support/fs/paths.ts';
import type { SourceFile } from '../../support/source.ts';
import { LOCK_FILE } from '../../workdir/init-record.ts';
import { fromUnitCode } from './syntax.ts';

/** With `workspace` among them, the engine refuses a `workspace select` that would have no effect. */
const IN_WORKSPACE =
  'apply console destroy force-unlock graph import init output plan refresh show state taint untaint workspace';

export const stringsCode = (texts: Iterable<string>): string => `[${[...texts].map(hclString).join(', ')}]`;

/** What `include_in_copy` must list for these files. A folder stands for all the hidden files in it. */
export function hiddenAmong(files: readonly string[]): string[] {
  const dotted = files.filter((name) => /(^|\/)\./.test(name) && name !== LOCK_FILE);
  return [...new Set(dotted.map((name) => name.replace(/\/.*/s, '')))];
}

/** Whether a path in the code may hold the name. A chance likeness only costs a file too many. */
export const isNamedIn = (sources: readonly SourceFile[], name: string): boolean =>
  sources.some(({ text }) => text.includes(`/${name}`) || text.includes(`"${name}`));

export function varFilesBlock(unitDir: string, files: readonly string[]): string | undefined {
  if (files.length === 0) return undefined;
  return `extra_arguments "var_files" {
commands = get_terraform_commands_that_need_vars()
required_var_files = [${files.map((file) => fromUnitCode(relativePath(unitDir, file))).join(', ')}]
}`;
}

export function workspaceBlock(nameCode: string): string {
  return `extra_arguments "workspace" {
commands = ${stringsCode(IN_WORKSPACE.split(' '))}
env_vars = { TF_WORKSPACE = ${nameCode} }
}`;
}
