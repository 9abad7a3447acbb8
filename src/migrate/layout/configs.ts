import { type EngineKind, ENGINES } from '../../engine/locate.ts';
import { hclString } from '../../hcl/syntax/write.ts';
import { relativePath } from '../../support/fs/paths.ts';
import type { Fold } from '../share/set.ts';
import type { Unit } from '../model/unit.ts';
import type { Dependency, EnvCopy, Input } from '../model/env-copy.ts';
import { allEqual, fileOf, groupedBy, keyCode, objectCode, underscored } from '../model/syntax.ts';
import { inputLine } from '../read/tfvars.ts';
import { sourceBlock } from '../shared-root/layout.ts';
import type { Backends } from './backend.ts';
import { terraformBlock } from './terraform-block.ts';

type Inputs = [string, Input][];

/** What the configs of one migration agree on. */
export interface Scheme {
  /** `root.hcl` and `env.hcl`, unless those names are taken. */
  readonly rootFile: string;
  readonly envFile: string;
  readonly backends: Backends;
  /** The engine of all units, where they have the same. */
  readonly engine?: EngineKind;
  /** Inputs that `env.hcl` states once for all its units. */
  readonly envWide: ReadonlySet<string>;
}

interface FoldedUnit {
  readonly fold: Fold;
  readonly unit: Unit;
}

const OURS = /^(name|state|backend|for)$|^\d/;

const engineCode = (engine: EngineKind | undefined): string | undefined =>
  engine && `terraform_binary = ${hclString(ENGINES[engine].program)}`;

const groupOf = ({ set }: Fold): string => underscored(set.name).replace(OURS, 'unit_$&');

const readEnv = ({ envFile }: Scheme): string =>
  `locals {\nenv = read_terragrunt_config(find_in_parent_folders(${hclString(envFile)})).locals\n}`;

/** An input with one value everywhere goes in the unit's file, so that `env.hcl` holds only what differs. */
function inputsOf({ fold: { units }, unit }: FoldedUnit): { same: Inputs; differing: Inputs } {
  const isSame = ([name, { code }]: Inputs[number]): boolean =>
    units.every(({ inputs }) => inputs.get(name)?.code === code);
  const all = [...unit.inputs];
  return { same: all.filter(isSame), differing: all.filter((input) => !isSame(input)) };
}

/** The inputs that several units of an environment take, and that never have two values in one. */
export function envWideInputs(foldedUnits: readonly FoldedUnit[]): Set<string> {
  const uses = foldedUnits.flatMap((folded) =>
    inputsOf(folded).differing.map(([name, { code }]) => ({ name, code, envDir: folded.unit.copy.envDir })),
  );
  const groups = new Set(foldedUnits.map(({ fold }) => groupOf(fold)));
  const wide = new Set<string>();
  for (const [name, ofName] of groupedBy(uses, (use) => use.name)) {
    if (OURS.test(name) || groups.has(name)) continue;
    const codes = [...groupedBy(ofName, (use) => use.envDir).values()].map((some) =>
      some.map(({ code }) => code),
    );
    if (codes.every(allEqual) && codes.some(({ length }) => length > 1)) wide.add(name);
  }
  return wide;
}

export function rootConfig(scheme: Scheme, provider: { file: string; code: string } | undefined): string {
  const contents = provider?.code.replace(/([$%])\{/g, '$1$1{').replace(/^(?=.)/gm, '    ');
  return fileOf(
    scheme.backends.shared
      ? '# Every unit includes this file.'
      : '# Every unit includes this file, so put here what they share. Each has a backend of its own.',
    engineCode(scheme.engine),
    scheme.backends.inEnv && readEnv(scheme),
    scheme.backends.shared,
    provider &&
      `generate "provider" {\npath = ${hclString(provider.file)}\nif_exists = "overwrite_terragrunt"\ncontents = <<-EOF\n${contents}  EOF\n}`,
  );
}

export function envConfig({ backends, envWide }: Scheme, foldedUnits: readonly FoldedUnit[]): string {
  const differing = foldedUnits.flatMap((folded) => inputsOf(folded).differing);
  const wide = new Map(differing.filter(([name]) => envWide.has(name)));
  const groups = foldedUnits.flatMap((folded) => {
    const own = inputsOf(folded).differing.filter(([name]) => !envWide.has(name));
    return own.length > 0 ? `${groupOf(folded.fold)} = ${objectCode(own.map(inputLine))}` : [];
  });
  const sections = [
    [`name = ${hclString(foldedUnits[0]?.unit.copy.env ?? '')}`, ...[...wide].map(inputLine)].join('\n'),
    ...(backends.inEnv?.(foldedUnits.map(({ unit }) => unit.copy)) ?? []),
    ...groups,
  ];
  return fileOf(`locals {\n${sections.join('\n\n')}\n}`);
}

export function unitConfig(scheme: Scheme, folded: FoldedUnit): string {
  const { fold } = folded;
  const { copy } = folded.unit;
  const { same, differing } = inputsOf(folded);
  const { envVariable } = fold.variables;
  const wide = differing.filter(([name]) => scheme.envWide.has(name));
  const lines = [
    ...(envVariable ? [`${envVariable} = local.env.name`] : []),
    ...wide.map(([name]) => `${name} = local.env.${name}`),
    ...same.map(inputLine),
    ...[...copy.wiring].map(([name, code]) => `${keyCode(name)} = ${code}`),
  ];
  const group = differing.length > wide.length ? `local.env.${groupOf(fold)}` : undefined;
  const own = lines.length > 0 ? objectCode(lines) : undefined;
  const inputs = group && own ? `merge(${group}, ${own})` : (group ?? own);
  const ordering = copy.dependencies.filter(({ mocks }) => mocks.size === 0);
  const paths = new Set(ordering.map(({ unitDir }) => hclString(relativePath(copy.unitDir, unitDir))));
  return fileOf(
    `include "root" {\npath = find_in_parent_folders(${hclString(scheme.rootFile)})\n}`,
    (envVariable !== undefined || differing.length > 0) && readEnv(scheme),
    !scheme.engine && engineCode(copy.engine),
    copy.sharesDir ? sourceBlock(copy, fold.set) : terraformBlock(fold, folded.unit),
    scheme.backends.inUnit?.get(copy),
    paths.size > 0 && `dependencies {\npaths = [${[...paths].join(', ')}]\n}`,
    ...copy.dependencies.filter(({ mocks }) => mocks.size > 0).map((each) => dependencyBlock(copy, each)),
    inputs && `inputs = ${inputs}`,
  );
}

function dependencyBlock({ unitDir }: EnvCopy, dependency: Dependency): string {
  const mocks = [...dependency.mocks].map(([name, code]) => `${name} = ${code}`);
  return `dependency ${hclString(dependency.name)} {
config_path = ${hclString(relativePath(unitDir, dependency.unitDir))}

mock_outputs_allowed_terraform_commands = ["init", "validate", "plan"]
mock_outputs = ${objectCode(mocks)}
}`;
}
