import path from 'node:path';
import type { UnitConfig } from '../../config/load/unit.ts';
import type { SourceAddress } from '../../config/sources/address.ts';
import { isToolUnit } from '../../config/tool.ts';
import { type EngineKind, engineKindNamed } from '../../engine/locate.ts';
import { asTf, isCode } from '../../module/files.ts';
import { interfaceOf, type ModuleInterface } from '../../module/interface.ts';
import { Cache } from '../../support/cache.ts';
import { asFailure, Diagnostic, ifValid, type Problem } from '../../support/diagnostic.ts';
import { resolvePath } from '../../support/fs/paths.ts';
import type { SourceFile } from '../../support/source.ts';
import { type Location, locationOf, type LocationOptions } from '../../workdir/location.ts';
import { asChosen } from '../../workdir/sources/chosen-version.ts';
import type { FetchOptions } from '../../workdir/sources/fetcher.ts';
import { describeSource, requireSubdir } from '../../workdir/sources/folder.ts';
import { ForeseenFolder } from './folder.ts';
import { declarationsGeneratedBy } from './generated.ts';
import { hookMayWrite } from './hooks.ts';

export interface CodeOptions {
  readonly locations: LocationOptions;
  /** From `--tf-path`. Only its name counts. */
  readonly tfPath?: string;
  readonly sourceUpdate?: boolean;
  /**
   * The folder that holds the root of a source that is not local, or undefined if it is not at hand. May suspend,
   * and may throw a diagnostic.
   */
  readonly findSource: (address: SourceAddress, options: FetchOptions) => string | undefined;
}

/** What a unit would run. Without `known`, nothing can be said of its variables and outputs. */
export interface UnitCode {
  readonly known?: { readonly module: ModuleInterface; readonly folder: ForeseenFolder };
  /** Why the module cannot be read, where that is a mistake. */
  readonly problems: readonly Problem[];
}

const UNKNOWN: UnitCode = { problems: [] };
const INTERFACES = new Cache<ModuleInterface>('until-files-change');
const ENGINE_KINDS = new Cache<EngineKind>('command');

/** Writes nothing and starts nothing. May suspend. A mistake in the config leaves the code unknown. */
export function codeOf(unit: UnitConfig, options: CodeOptions): UnitCode {
  return (
    ifValid(() => {
      const settings = unit.settings();
      if (isToolUnit(settings)) return UNKNOWN;
      const location = locationOf(unit, options.locations);
      let root: string | undefined;
      try {
        root = sourceRootOf(unit, location, options);
      } catch (error) {
        return { problems: [asFailure(error).at(location.source?.range ?? settings.range).problem] };
      }
      // A hook that names a file of code may write it.
      if ((location.source && !root) || hookMayWrite(unit, /\.(tf|tofu)\b/)) return UNKNOWN;
      return codeIn(new ForeseenFolder(unit, location, root), unit, options);
    }) ?? UNKNOWN
  );
}

/** What a unit's source is fetched with. May suspend. */
export function fetchOptionsOf(unit: UnitConfig, address: SourceAddress, tfPath?: string): FetchOptions {
  const needsEngine = address.kind === 'registry' && !address.host;
  return { env: unit.loader.options.env, engine: needsEngine ? engineKindOf(unit, tfPath) : undefined };
}

function sourceRootOf(unit: UnitConfig, { source }: Location, options: CodeOptions): string | undefined {
  if (!source) return undefined;
  const { address } = source;
  if (address.kind === 'local')
    return unit.loader.kindOf(resolvePath(address.root, address.subdir)) === 'folder'
      ? address.root
      : undefined;
  const fetchOptions = fetchOptionsOf(unit, address, options.tfPath);
  // The version that a run would take here.
  const wanted = options.sourceUpdate ? address : asChosen(address, source.root, fetchOptions);
  const root = options.findSource(wanted, fetchOptions);
  if (root) requireSubdir(root, address.subdir, describeSource(address));
  return root;
}

function codeIn(folder: ForeseenFolder, unit: UnitConfig, { tfPath }: CodeOptions): UnitCode {
  const { loader } = unit;
  const code = [...folder.files].filter(([name]) => isCode(name));
  const files: (string | SourceFile)[] = [];
  for (const [name, content] of code) {
    if (typeof content === 'string') {
      if (loader.kindOf(content) === 'file') files.push(content);
      continue;
    }
    const text = declarationsGeneratedBy(content, name, unit);
    if (text === undefined) return UNKNOWN;
    // An empty x.tofu still hides x.tf.
    if (text || asTf(name) !== name) files.push({ path: path.join('<generated>', name), text });
  }
  if (files.length === 0) return UNKNOWN;
  const isOpenTofu = code.some(([name]) => asTf(name) !== name) && engineKindOf(unit, tfPath) === 'opentofu';
  const module = loader.caches.get(INTERFACES, JSON.stringify([files, isOpenTofu]), () =>
    interfaceOf(
      files.map((file) => (typeof file === 'string' && ifValid(() => loader.readHcl(file))) || file),
      isOpenTofu,
    ),
  );
  if (module.problems.length === 0) return { known: { module, folder }, problems: [] };
  return { problems: module.problems.map((problem) => inTree(problem, folder, unit)) };
}

/** A file that is fetched or generated is not the one to edit. */
function inTree(problem: Problem, { files, location }: ForeseenFolder, unit: UnitConfig): Problem {
  const { source } = location;
  const { summary, range } = problem;
  const content = range && files.get(path.basename(range.file.path));
  if (typeof content === 'object')
    return {
      summary: `The code that generate "${content.name}" writes does not parse`,
      // The text may hold secrets.
      detail: content.value('contents')?.marks ? undefined : `${summary}.`,
      range: content.rangeOf('contents'),
    };
  if (!source || source.address.kind === 'local' || (content && path.dirname(content) === unit.dir))
    return new Diagnostic(problem).at(source?.range ?? unit.settings().range).problem;
  return {
    summary: 'A file of this module does not parse',
    range: source.range,
    notes: [{ message: summary, range }],
  };
}

function engineKindOf(unit: UnitConfig, tfPath: string | undefined): EngineKind {
  const named = tfPath ?? ifValid(() => unit.settings().string('terraform_binary')) ?? '';
  const { caches, options } = unit.loader;
  return caches.get(ENGINE_KINDS, named, () => engineKindNamed(named, unit.dir, options.env));
}
