import path from 'node:path';
import { Diagnostic } from '../../support/diagnostic.ts';
import { type Keywords, MAPPING, readChecked } from '../../support/fs/checked-yaml.ts';
import type { Log } from '../../support/log.ts';
import { didYouMean } from '../../support/text/suggest.ts';

export interface ScaffoldRequest {
  readonly source: string;
  /** Where to write, from the current folder. */
  readonly folder?: string;
  readonly vars: ReadonlyMap<string, string>;
  readonly varFiles: readonly string[];
  readonly includesRoot: boolean;
  readonly rootFileName?: string;
  readonly tfPath?: string;
}

export interface Settings {
  readonly ref?: string;
  /** Present when the source is to be written as an SSH address. */
  readonly sshUser?: string;
  readonly includesRoot: boolean;
  readonly rootFileName?: string;
}

/** The variables of Terragrunt's built-in template. */
const NAMES = ['Ref', 'SourceUrlType', 'SourceGitSshUser', 'EnableRootInclude', 'RootFileName'];

/** `--var` beats a var file, and both beat the other flags. */
export function settingsOf(request: ScaffoldRequest, cwd: string, log: Log): Settings {
  const inFiles = request.varFiles.flatMap((file) =>
    Object.entries(readChecked(path.resolve(cwd, file), MAPPING, 'docs/scaffolding.md') as Keywords),
  );
  const vars = new Map([...inFiles, ...request.vars]);
  for (const name of [...vars.keys()].filter((one) => !NAMES.includes(one)))
    log(
      'warn',
      `The variable "${name}" has no effect. ${didYouMean(name, NAMES) ?? `These have: ${NAMES.join(', ')}.`}`,
    );

  const textOf = (name: string, choices?: readonly string[]): string | undefined => {
    const value = vars.get(name);
    if (value === undefined) return undefined;
    // YAML would make 1.1 of the tag 1.10.
    const text = typeof value === 'string' || typeof value === 'boolean' ? String(value) : '';
    if (choices ? choices.includes(text) : text) return text;
    throw new Diagnostic({
      summary: `The variable ${name} cannot be ${JSON.stringify(value)}`,
      fix: choices ? `Use ${choices.join(' or ')}.` : 'Give it a text, which a var file may need in quotes.',
    });
  };
  const usesSsh = textOf('SourceUrlType', ['git-https', 'git-ssh']) === 'git-ssh';
  const include = textOf('EnableRootInclude', ['true', 'false']);
  return {
    ref: textOf('Ref'),
    sshUser: usesSsh ? (textOf('SourceGitSshUser') ?? 'git') : undefined,
    includesRoot: include === undefined ? request.includesRoot : include === 'true',
    rootFileName: textOf('RootFileName') ?? request.rootFileName,
  };
}
