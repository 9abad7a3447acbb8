import path from 'node:path';
import { LOCAL, LOCAL_DEFAULTS, readStateFile, withLocalPaths } from '../../backends/local/local.ts';
import { addressOf, backendType } from '../../backends/registry.ts';
import { entriesOf } from '../../config/schema/setting.ts';
import { isBlank } from '../../engine/state/state.ts';
import { refuse } from '../../hcl/functions/result.ts';
import { referencesIn } from '../../hcl/syntax/walk.ts';
import { fromJson } from '../../hcl/values/json.ts';
import { type Entries, mapEntries, stringValue, type Value } from '../../hcl/values/value.ts';
import { readVariables } from '../../module/tfvars.ts';
import { Diagnostic, locate } from '../../support/diagnostic.ts';
import { wholeOf } from '../../support/text/edits.ts';
import { isFile, readSource } from '../../support/fs/files.ts';
import { isWithin } from '../../support/fs/paths.ts';
import { holdsCredential, namesCredential } from '../../support/fs/secret-files.ts';
import { backendNoteOf, selectedWorkspace } from '../../workdir/init-record.ts';
import { constantsIn } from '../../workdir/states/local.ts';
import { UNSAVED_FILE } from '../../workdir/states/unsaved.ts';
import { afterMove, type Place, sampledBy, type State } from '../model/env-copy.ts';
import { blockOf, type Items } from '../model/items.ts';
import { stringIn } from '../model/syntax.ts';

const PARTIAL_FILE = /\.tfbackend$|^backend([.-].+)?\.(hcl|conf|config|cfg|tfvars)$/;

const isCredential = (name: string, value: string): boolean =>
  /access_key|encryption_key|secret|token|passw|credentials|_key_pem$/.test(name) ||
  namesCredential(name) ||
  holdsCredential(value);

/** Equal for two backends that name the same state. Undefined where we cannot tell. */
export function identityOf({ type, settings, workspace }: Omit<State, 'partial'>): string | undefined {
  return backendType(type).locationKeys && addressOf(type, settings, workspace, {})?.shown;
}

/** The settings that decide where the state of any workspace is. */
export function addressKeysOf(type: string): string[] {
  const { locationKeys = [], workspaceKeys = [] } = backendType(type);
  return [...locationKeys, ...workspaceKeys];
}

export const localFileOf = ({ type, settings }: State): string | undefined =>
  type === LOCAL ? stringIn(settings.get('path')) : undefined;

export function readState(
  dir: string,
  items: Items,
  files: readonly string[],
  given: readonly string[],
  isPrivate: (file: string) => boolean,
  sharesDir = false,
): State {
  const block = blockOf(items.get('terraform.backend') ?? items.get('terraform.cloud'));
  const type = block ? (block.labels[0] ?? block.type) : LOCAL;
  const isLocal = type === LOCAL;
  const { locationKeys, optionalKeys = [] } = backendType(type);
  const refuseBlock = (summary: string, fix: string): never => {
    throw new Diagnostic({ summary, fix, range: block?.headerRange });
  };
  if (isFile(path.join(dir, UNSAVED_FILE)))
    refuse(
      `An earlier run could not save its state, and left ${path.join(dir, UNSAVED_FILE)}`,
      "Restore it with the engine's state push, unless it is obsolete. Then move it out of the folder.",
    );
  const workspace = selectedWorkspace(dir, {});
  const candidates = block ? files.filter((name) => PARTIAL_FILE.test(name) && !sampledBy(name)) : [];
  if (given.length === 0 && candidates.length > 1)
    refuseBlock(
      `${dir} has several backend files: ${candidates.join(', ')}`,
      'Choose with --backend-config.',
    );
  const partial = given.length > 0 ? given : candidates;

  const constants = block && constantsIn(block);
  const settings = new Map(constants);
  // In a shared folder, the last init was for only one of the environments.
  const recorded = sharesDir ? undefined : recordedBackendOf(dir);
  // As with GitLab's http backend, the environment or the arguments of init say everything, and still will.
  const isOpen = !locationKeys && settings.size === 0 && partial.length === 0;
  if (block && (isOpen || block.type !== 'backend' || block.body.blocks.length > 0 || !constants)) {
    if (isLocal || partial.length > 0 || referencesIn(block.body).some(({ root }) => root === 'path'))
      refuseBlock(
        `Cannot tell where this ${type} backend keeps its state`,
        'Write its settings as plain values.',
      );
    refuseLeftover(dir);
    return { type, settings: new Map(), inCode: true, partial, workspace };
  }

  const isGuess = given.length === 0 && !recorded;
  const secret = addPartial(settings, { dir, type, partial, isGuess, isPrivate, refuseBlock });
  const missing = locationKeys?.filter((key) => !settings.has(key) && !optionalKeys.includes(key));
  if (missing ? missing.length > 0 : settings.size === 0)
    refuseBlock(
      `The ${type} backend of ${dir} is partial: nothing sets ${missing?.join(' or ') ?? 'its location'}`,
      'Pass what you give to init, such as --backend-config backend.hcl or --backend-config key={env}/terraform.tfstate.',
    );
  const disputed = recorded && disagreementWith(recorded, type, settings);
  if (disputed)
    refuseBlock(
      `${dir} was last initialised with another ${disputed} than its files give`,
      'Pass what you give to init with --backend-config. If the files are right, run init there first.',
    );
  const complete = isLocal ? withLocalPaths(settings, (file) => path.resolve(dir, file)) : settings;
  if (!isLocal || stringIn(complete.get('path')) !== path.join(dir, LOCAL_DEFAULTS.path)) refuseLeftover(dir);
  const onlyInInit = [...entriesOf(recorded?.get('config'))]
    .filter(([name, value]) => value.kind !== 'null' && !complete.has(name))
    .map(([name]) => name);
  return { type, settings: complete, partial, secret, workspace, onlyInInit };
}

interface PartialConfiguration {
  readonly dir: string;
  readonly type: string;
  readonly partial: readonly string[];
  /** Neither a flag nor the last `init` confirms that the file is in use. */
  readonly isGuess: boolean;
  readonly isPrivate: (file: string) => boolean;
  readonly refuseBlock: (summary: string, fix: string) => never;
}

/** Lays the files and `KEY=VALUE` entries over `settings`, as `init` does. Returns the private file among them. */
function addPartial(
  settings: Map<string, Value>,
  { dir, type, partial, isGuess, isPrivate, refuseBlock }: PartialConfiguration,
): State['secret'] {
  const isLocal = type === LOCAL;
  let secret: State['secret'];
  for (const entry of partial) {
    const [, name, text = ''] = /^(\w+)=(.*)$/s.exec(entry) ?? [];
    if (name && isCredential(name, text))
      refuseBlock(
        `--backend-config would write ${name} into the repository`,
        "Give it in the backend's environment variable instead.",
      );
    const file = path.resolve(dir, entry);
    const entries = name ? new Map([[name, stringValue(text)]]) : readVariables(file);
    const contested = backendType(type).locationKeys?.find((key) => {
      const [inCode, inFile] = [settings, entries].map((each) => stringIn(each.get(key)));
      return inCode && inFile && inCode !== inFile;
    });
    if (contested && isGuess)
      refuseBlock(
        `The backend of ${dir} and its ${entry} disagree on the ${contested}`,
        `If you give ${entry} to init, pass it with --backend-config. If not, delete it.`,
      );
    for (const [key, value] of entries) settings.set(key, value);
    if (name || !isPrivate(file)) continue;
    if (secret || isLocal)
      refuseBlock(
        `Cannot carry ${file} over, as its content must stay out of commits`,
        isLocal ? 'Write the path into the backend block.' : 'Keep such settings in one file.',
      );
    secret = { file, names: [...entries.keys()] };
  }
  return secret;
}

/** `files` are those of the folder. A local backend keeps its lock among them. */
export function refuseIfLocked(folder: string, files: readonly string[]): void {
  const lock = files.find((name) => name.endsWith('.lock.info'));
  if (lock) refuse(`The state of ${folder} is locked`, `Wait for the run that holds ${lock} to end.`);
}

/** The first `init` of the new unit would offer to copy such a file over the real state. */
function refuseLeftover(dir: string): void {
  const leftover = readStateFile(path.join(dir, LOCAL_DEFAULTS.path));
  if (!leftover || isBlank(leftover)) return;
  refuse(
    `${leftover.path} holds resources, but the folder's backend keeps its state elsewhere`,
    'If it is left from before that backend, move it out of the folder. Otherwise run init -migrate-state there.',
  );
}

/** `init` records the backend that is really in use, with whatever it was given on the command line. */
function recordedBackendOf(dir: string): Entries | undefined {
  const file = backendNoteOf(dir, {});
  if (!isFile(file)) return undefined;
  const source = readSource(file);
  const recorded = entriesOf(entriesOf(locate(wholeOf(source), () => fromJson(source.text))).get('backend'));
  return recorded.size > 0 ? recorded : undefined;
}

export function wasInitialisedOtherwise(dir: string, { type, settings, inCode }: State): boolean {
  const recorded = type === LOCAL || inCode ? undefined : recordedBackendOf(dir);
  return recorded !== undefined && disagreementWith(recorded, type, settings) !== undefined;
}

function disagreementWith(recorded: Entries, type: string, settings: Entries): string | undefined {
  if (stringIn(recorded.get('type')) !== type) return 'backend';
  const config = entriesOf(recorded.get('config'));
  return addressKeysOf(type).find(
    (key) => (stringIn(config.get(key)) ?? '') !== (stringIn(settings.get(key)) ?? ''),
  );
}

/** Local state inside the folder goes with the unit. Any other state stays where it is. */
export function movedWithUnit(state: State, place: Place): State {
  if (state.type !== LOCAL) return state;
  const settings = mapEntries(state.settings, (value) =>
    value.kind === 'string' && value.value ? stringValue(afterMove(place, value.value)) : value,
  );
  return { ...state, settings };
}

/** Whether the path is a local state, its backup, or a workspace's. */
export function holdsState({ type, settings }: State, file: string): boolean {
  const [own = '', workspaces = ''] = ['path', 'workspace_dir'].map((key) => stringIn(settings.get(key)));
  const isPlaced = type === LOCAL && (file.startsWith(own) || isWithin(workspaces, file));
  return isPlaced || /\.tfstate(\.|$)/.test(file);
}
