import path from 'node:path';
import { join } from 'shlex';
import { ignoreFsErrors, isFile, realPath } from '../fs/files.ts';
import { relativePath } from '../fs/paths.ts';
import { currentFolder } from '../fs/tree-path.ts';
import { redactUrl } from '../secrets/secrets.ts';

/** What the user's own command said, and one that we suggest has to repeat. */
export interface GivenFlags {
  /** Where it works. Absolute. */
  readonly folder: string;
  readonly tfPath?: string;
  readonly config?: string;
  readonly downloadDir?: string;
  readonly source?: string;
  readonly sourceMap?: ReadonlyMap<string, string>;
  readonly feature?: ReadonlyMap<string, string>;
  readonly authProviderCmd?: string;
  readonly iamAssumeRole?: string;
  readonly iamAssumeRoleDuration?: number;
  readonly iamAssumeRoleSessionName?: string;
  readonly iamAssumeRoleWebIdentityToken?: string;
}

export interface UnitPlace {
  readonly unitDir: string;
  /** The `--source` that gives this unit, run alone, the module that it has in this run. */
  readonly sourceFlag?: string;
  /** Named in the command, since the shell or the folder may select another by then. */
  readonly workspace?: string;
}

/** The command line belongs to the process, as its current folder does. The library has none. */
let givenFlags: GivenFlags | undefined;

export function noteGivenFlags(given: GivenFlags): void {
  givenFlags = given;
}

/** A file as the user's shell finds it. Never absolute, since messages end up in reports. */
export const fromShell = (file: string): string => fromFolder(currentFolder(), file);

/** The system follows links before it climbs with `..`, so a way up starts from the real folder. */
export function fromFolder(folder: string, file: string): string {
  const plain = relativePath(folder, file);
  const relative = plain.startsWith('..') ? relativePath(realPath(folder), realPath(file)) : plain;
  return relative.startsWith('-') ? `./${relative}` : relative;
}

/** A command of another program, to paste into a shell. */
export const shellCommand = (...words: readonly string[]): string => join(words);

/** A command of ours that works in `folder`, to paste into the shell where the user stands. */
export function suggestedCommand(words: readonly string[], folder = givenFlags?.folder): string {
  const here = currentFolder();
  const { TG_WORKING_DIR, TERRAGRUNT_WORKING_DIR } = process.env;
  const isImplied = !folder || (folder === here && !TG_WORKING_DIR && !TERRAGRUNT_WORKING_DIR);
  const place = isImplied ? [] : ['--working-dir', relativePath(here, folder)];
  return shellCommand('terrafold', ...words, ...place);
}

/**
 * The same for one that reaches a state, and so needs the engine, config and credentials that the user chose.
 * `source` is the `--source` for that command, which for one unit is not the root that a run of many was given.
 */
export function suggestedStateCommand(
  words: readonly string[],
  folder = givenFlags?.folder,
  source?: string,
): string {
  const flags = givenFlags && folder ? repeatedFlags({ ...givenFlags, source }, folder) : [];
  return suggestedCommand([...words, ...flags], folder);
}

/** The same for the one unit at a location. */
export const suggestedUnitCommand = (
  words: readonly string[],
  { unitDir, sourceFlag, workspace }: UnitPlace,
): string =>
  (workspace ? `TF_WORKSPACE=${shellCommand(workspace)} ` : '') +
  suggestedStateCommand(words, unitDir, sourceFlag);

/**
 * For a report, which others read: in the commands that a text suggests, a shell variable stands for each value that
 * may be a secret. The shell refuses the command until it is set, where a stand-in value could lead to another state.
 */
export function withoutFlagValues(text: string): string {
  const { feature = [], authProviderCmd = '' } = givenFlags ?? {};
  const replace = (flag: string, kept: string, value: string, variable: string): void => {
    const shown = `${flag} ${kept && shellCommand(kept)}"\${${variable.toUpperCase().replace(/\W/g, '_')}:?}"`;
    text = text.replaceAll(shellCommand(flag, kept + value), () => shown);
  };
  for (const [name, value] of feature)
    if (value !== 'true' && value !== 'false') replace('--feature', `${name}=`, value, `FEATURE_${name}`);
  // A program's name is no secret, and its arguments may be.
  if (/\s/.test(authProviderCmd)) replace('--auth-provider-cmd', '', authProviderCmd, 'TG_AUTH_PROVIDER_CMD');
  return text;
}

function repeatedFlags(given: GivenFlags, folder: string): string[] {
  const moved = (file: string): string => `./${relativePath(folder, path.resolve(given.folder, file))}`;
  // A bare name is sought on PATH, or in each unit.
  const movedUnlessBare = (file: string): string => (path.basename(file) === file ? file : moved(file));
  const repeated = (flag: string, values: readonly (string | undefined)[], spell = asGiven): string[] => {
    const present = values.flatMap((value) => value || []);
    // The shell still has its variables, but a relative path in one would start from another folder.
    const staysTrue = (value: string): boolean =>
      folder === given.folder || path.isAbsolute(value) || spell === redactUrl || spell(value) === value;
    const variable = process.env[`TG_${flag.toUpperCase().replaceAll('-', '_')}`];
    if (present.join(',') === variable && present.every(staysTrue)) return [];
    return present.flatMap((value) => [`--${flag}`, spell(value)]);
  };
  const pairs = (map: GivenFlags['feature']): string[] => [...(map ?? [])].map((pair) => pair.join('='));
  const token = given.iamAssumeRoleWebIdentityToken;
  return [
    ...repeated('tf-path', [given.tfPath], movedUnlessBare),
    // In other folders than the user's, only the file's name counts.
    ...repeated(
      'config',
      [given.config],
      folder === given.folder ? movedUnlessBare : (file) => path.basename(file),
    ),
    ...repeated('download-dir', [given.downloadDir], moved),
    ...repeated('source', [given.source], redactUrl),
    ...repeated('source-map', pairs(given.sourceMap), redactUrl),
    ...repeated('feature', pairs(given.feature)),
    ...repeated('auth-provider-cmd', [given.authProviderCmd]),
    ...repeated('iam-assume-role', [given.iamAssumeRole]),
    ...repeated('iam-assume-role-duration', [given.iamAssumeRoleDuration?.toString()]),
    ...repeated('iam-assume-role-session-name', [given.iamAssumeRoleSessionName]),
    // A token itself is a secret, and the name of its file is not.
    ...repeated('iam-assume-role-web-identity-token', [
      token && ignoreFsErrors(() => isFile(token)) ? token : '',
    ]),
  ];
}

const asGiven = (value: string): string => value;
