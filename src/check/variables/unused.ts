import type { UnitConfig } from '../../config/load/unit.ts';
import { everySetting } from '../../config/schema/section.ts';
import { entriesOf, type Layer, rangeOfKey, type Setting } from '../../config/schema/setting.ts';
import type { Body } from '../../hcl/syntax/ast.ts';
import { descendantsOf, expressionsIn } from '../../hcl/syntax/walk.ts';
import { SENSITIVE } from '../../hcl/values/marks.ts';
import type { ModuleInterface } from '../../module/interface.ts';
import { ifValid } from '../../support/diagnostic.ts';
import { isWithin } from '../../support/fs/paths.ts';
import { remember } from '../../support/memo.ts';
import { didYouMean, shortlister } from '../../support/text/suggest.ts';
import { textsOfHook } from '../code/hooks.ts';
import { type Finding, findingIn } from '../finding.ts';
import { placeOfKey } from '../places.ts';

/** One input as one file hands it to a unit. */
interface HandedInput {
  readonly name: string;
  /** The file whose `inputs` spell the name out. Empty where it comes with a whole map, which any file may hold. */
  readonly file: string;
  /** Absent if the unit takes it, or may. Gives the finding, and the files that the input passes through. */
  readonly unused?: () => { finding: Finding; files: readonly string[] };
}

/** What one unit says about which inputs are in use. */
export interface InputUse {
  readonly handed: readonly HandedInput[];
  /** Its config files, which may read from another config's `inputs`. */
  readonly bodies: readonly Body[];
  /** Where its inputs are not known: its files, any of whose inputs it may take. */
  readonly unknownIn: readonly string[];
}

/** `module` is undefined where the unit may take anything. May suspend. */
export function inputUseOf(unit: UnitConfig, module: ModuleInterface | undefined): InputUse {
  const inputs = ifValid(() => unit.settings().setting('inputs') ?? null);
  const files = [unit.file, ...unit.opened.values()];
  const bodies = files.flatMap((file) => ifValid(() => file.body) ?? []);
  if (inputs === undefined || inputs?.layers.some(({ value }) => value.kind === 'unknown'))
    return { handed: [], bodies, unknownIn: ['', ...files.map(({ path }) => unit.loader.originalOf(path))] };
  if (!inputs) return { handed: [], bodies, unknownIn: [] };
  let scripts: string | undefined;
  let near: ((name: string) => readonly string[]) | undefined;
  const handed = inputs.layers.flatMap((layer) =>
    [...entriesOf(layer.value).keys()].map((name): HandedInput => {
      const file = isSpelledOut(layer, name) ? layer.range.file.path : '';
      const isTaken =
        !module ||
        module.variables.has(name) ||
        // The keys of a decrypted file may be secret too.
        layer.value.marks?.has(SENSITIVE) ||
        // It cannot be removed, as with a local of env.hcl that the root file also uses for the backend.
        (!file && bodies.some((body) => readsOf(body).attributes.has(name))) ||
        // It comes along with the rest of a dependency's outputs.
        (!file && entriesOf(layer.value).get(name)?.kind === 'unknown') ||
        (scripts ??= hookTextsOf(unit)).includes(`TF_VAR_${name}`);
      if (isTaken) return { name, file };
      const given = entriesOf(inputs.value);
      near ??= shortlister([...module.variables.keys()].filter((variable) => !given.has(variable)));
      const candidates = near(name);
      return { name, file, unused: () => unusedInput(unit, inputs, layer, name, candidates, file !== '') };
    }),
  );
  return { handed, bodies, unknownIn: [] };
}

const isSpelledOut = (layer: Layer, name: string): boolean =>
  rangeOfKey({ value: layer.value, layers: [layer] }, name) !== layer.range;

function unusedInput(
  unit: UnitConfig,
  inputs: Setting,
  layer: Layer,
  name: string,
  candidates: readonly string[],
  isWrittenThere: boolean,
): { finding: Finding; files: readonly string[] } {
  const written = rangeOfKey({ value: layer.value, layers: [layer] }, name);
  const { range, files } = isWrittenThere
    ? { range: written, files: [written.file.path] }
    : placeOfKey(unit.file, ['inputs', name], inputs);
  const problem = {
    summary: `No variable takes the input "${name}"`,
    fix: didYouMean(name, candidates) ?? 'Remove it, or declare the variable.',
    range,
    notes:
      range.file.path.endsWith('.hcl') || range.file === written.file
        ? undefined
        : [{ message: 'The inputs take it here', range: written }],
  };
  return { finding: findingIn([unit.dir], { rule: 'unused-input', problem }), files };
}

interface Reads {
  /** Each NAME of `x.NAME` and `x["NAME"]`. */
  readonly attributes: ReadonlySet<string>;
  /** Each NAME of `x.inputs.NAME`. */
  readonly inputs: readonly string[];
}

const READS = new WeakMap<Body, Reads>();

const readsOf = (body: Body): Reads => remember(READS, body, () => readsIn(body));

function readsIn(body: Body): Reads {
  const attributes = new Set<string>();
  const inputs: string[] = [];
  for (const part of descendantsOf(expressionsIn(body))) {
    if (part.kind !== 'attribute' && part.kind !== 'index') continue;
    const name = part.kind === 'attribute' ? part.name : part.key.kind === 'string' && part.key.value;
    if (!name) continue;
    attributes.add(name);
    if (part.target.kind === 'attribute' && part.target.name === 'inputs') inputs.push(name);
  }
  return { attributes, inputs };
}

/** Hooks get the inputs too. */
function hookTextsOf(unit: UnitConfig): string {
  const terraform = unit.settings().block('terraform');
  return [...(terraform ? everySetting(terraform) : [])]
    .flatMap(({ section, name }) => (name === 'execute' ? textsOfHook(section, unit) : []))
    .join('\n');
}

/** Collects what units say of their inputs. One that a file hands to several is unused only if none takes it. */
export class UnusedInputs {
  readonly #taken = new Set<string>();
  readonly #bodies = new Set<Body>();
  readonly #unknownIn = new Set<string>();
  readonly #unused = new Map<string, { name: string; file: string; findings: Finding[] }>();

  /** A file outside `root` may also serve units that we do not see. */
  constructor(private readonly root: string) {}

  /** Only a unit that `isReported` can have a finding. May suspend. */
  add({ handed, bodies, unknownIn }: InputUse, isReported = true): void {
    for (const body of bodies) this.#bodies.add(body);
    for (const file of unknownIn) this.#unknownIn.add(file);
    for (const { name, file, unused } of handed) {
      const key = `${file}\0${name}`;
      if (!unused) {
        this.#taken.add(key);
        this.#unused.delete(key);
      } else if (isReported && !this.#taken.has(key)) {
        const { finding, files } = unused();
        if (files.every((each) => isWithin(this.root, each)))
          remember(this.#unused, key, () => ({ name, file, findings: [] })).findings.push(finding);
      }
    }
  }

  /** No input is left that a further unit could take. */
  get isEmpty(): boolean {
    return this.#unused.size === 0;
  }

  /** One for each unit: see `mergeFindings`. */
  findings(): Finding[] {
    if (this.isEmpty) return [];
    const read = new Set([...this.#bodies].flatMap((body) => readsOf(body).inputs));
    return [...this.#unused.values()].flatMap(({ name, file, findings }) =>
      read.has(name) || this.#unknownIn.has(file) ? [] : findings,
    );
  }
}
