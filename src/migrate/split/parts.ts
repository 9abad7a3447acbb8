import path from 'node:path';
import { LOCAL, LOCAL_DEFAULTS } from '../../backends/local/local.ts';
import { backendType } from '../../backends/registry.ts';
import type { DocumentOutput } from '../../engine/plan/json.ts';
import { refuse } from '../../hcl/functions/result.ts';
import { mapEntries, stringValue } from '../../hcl/values/value.ts';
import { isCode } from '../../module/files.ts';
import type { Environment } from '../../support/environment.ts';
import { textOf } from '../../support/source.ts';
import { LOCK_FILE } from '../../workdir/init-record.ts';
import { TypeVisibilities } from '../fold/types/visibility.ts';
import type { CopySet, EnvCopy, Remark, State } from '../model/env-copy.ts';
import { asWritten, filesOf, type Item, itemsOf } from '../model/items.ts';
import { fileOf, freeName, groupedBy, stringIn } from '../model/syntax.ts';
import { holdsState } from '../read/state.ts';
import { holdsWorkspaces } from '../read/workspaces.ts';
import { cutReferences, type Part } from './cut.ts';
import { crossingNames, labelOf, partNames, unitDirFor } from './names.ts';
import {
  isEverywhere,
  isOwned,
  nodeOf,
  nodesNamed,
  nodesRead,
  partition,
  REST,
  withNeeds,
} from './partition.ts';
import type { StateReader } from './readers.ts';
import { type Crossing, crossingOf, listCode } from './types.ts';

/** By folder, the real value of each expression that one part reads from another. */
export type Probes = ReadonlyMap<string, ReadonlyMap<string, DocumentOutput>>;

/** One set for each module call, and one for the rest, each after those that it reads. */
export function splitSet(
  set: CopySet,
  readers: readonly StateReader[],
  probes: Probes,
  env: Environment,
  remark: Remark,
): CopySet[] {
  const groups = partition(set.copies);
  const obstacle = groups.length < 2 ? 'it has nothing that can be parted' : obstacleIn(set, readers, env);
  if (obstacle) {
    remark(`${set.name} is not split: ${obstacle}.`);
    return [set];
  }
  for (const group of groups.filter(({ length }) => length > 1))
    remark(
      `${group.map((node) => node || 'the other resources').join(' and ')} need each other, and stay together.`,
    );
  remark(
    'After a split the old states remain, unused. Never apply the old code to them, and repoint any outside reader.',
  );

  const visibilities = new TypeVisibilities(set);
  // One answer for all copies, so that they can share the variable.
  const listOf = (expression: string): string | undefined => {
    const types = set.copies
      .flatMap(({ dir }) => probes.get(dir)?.get(expression) ?? [])
      .map(({ type }) => type);
    return visibilities.ofReference(expression) === 'all' ? undefined : listCode(types);
  };
  const names = partNames(set, groups);
  const nameOf = crossingNames(set, env);
  const crossing = (expression: string, type: unknown): Crossing => {
    const list = listOf(expression);
    return list
      ? { type: list }
      : crossingOf(type, `var.${nameOf(expression)}`, visibilities.ofReference(expression));
  };
  const localOf = (name: string): string =>
    freeName([name, `${name}_typed`], (each) => set.copies.some(({ items }) => items.has(`local.${each}`)));
  const sets = groups.map(() => ({ name: '', moduleDir: set.moduleDir, copies: [] as EnvCopy[] }));
  for (const copy of set.copies) {
    const parts = divide(copy, groups, names);
    cutReferences(copy, parts, probes.get(copy.dir), { nameOf, localOf, crossing });
    for (const part of parts) {
      const target = sets[groups.indexOf(part.nodes)];
      if (!target) continue;
      // The rest keeps the name of the whole, unless a call has taken that for its unit.
      const keepsName = part.nodes.includes(REST)
        ? ![...names].some(([nodes, name]) => nodes !== part.nodes && name === set.name)
        : part.name === set.name;
      target.name = keepsName ? set.name : `${set.name}-${part.name}`;
      target.copies.push(copyOf(copy, part, parts));
    }
  }
  return sets.filter(({ copies }) => copies.length > 0);
}

function obstacleIn(
  { copies }: CopySet,
  readers: readonly StateReader[],
  env: Environment,
): string | undefined {
  for (const { state, files, items } of copies) {
    if (state.inCode ?? !backendType(state.type).locationKeys)
      return `we cannot choose new addresses in a ${state.type} backend`;
    if (state.secret?.names.includes(backendType(state.type).locationKeys?.at(-1) ?? ''))
      return 'its state is named in a private file';
    if (state.workspace ?? holdsWorkspaces(files)) return 'it uses workspaces';
    // The engine pushes the parts of a remote state, but a local one's are written as they are, in the clear.
    if (items.has('terraform.encryption') || (env.TF_ENCRYPTION && state.type === LOCAL))
      return 'its state is encrypted';
    if (files.some(isCode)) return 'it has overrides, JSON or private code';
  }
  const stale = readers
    .filter(({ mayRead }) => copies.some(({ state }) => mayRead(state)))
    .map(({ name }) => name);
  return stale.length > 0 ? `${stale.join(' and ')} may read its state, which would go stale` : undefined;
}

function divide(copy: EnvCopy, groups: string[][], names: ReadonlyMap<string[], string>): Part[] {
  const { items, renames } = copy;
  const all = [...items.values()];
  const owned = all.filter(isOwned);
  const present = groups.filter((nodes) => owned.some(({ address }) => nodes.includes(nodeOf(address))));
  // An output or a check goes with the last part that it reads, where it can make no cycle.
  const homeOf = (item: Item): string[] | undefined => {
    if (isOwned(item)) return present.find((nodes) => nodes.includes(nodeOf(item.address)));
    const named = nodesNamed(item, renames);
    const read = named.length > 0 ? named : nodesRead([item], items);
    return present.findLast((nodes) => read.some((node) => nodes.includes(node))) ?? present.at(-1);
  };
  const isNeeded = ({ address }: Item): boolean => /^(var|local|data|ephemeral)\./.test(address);
  const readers = all.filter((item) => !isNeeded(item));
  const used = withNeeds(readers, items);
  const anchors = all.filter((item) => !isEverywhere(item) && !(isNeeded(item) && used.has(item)));
  const homes = groupedBy(anchors, homeOf);

  return present.map((nodes) => {
    const name = names.get(nodes) ?? '';
    const needed = withNeeds([...(homes.get(nodes) ?? []), ...all.filter(isEverywhere)], items);
    return {
      name,
      nodes,
      unitDir: unitDirFor(copy, name),
      pieces: all.filter((item) => needed.has(item)).map(asWritten),
      variables: new Map(),
      outputs: new Map(),
      exports: new Map(),
      wiring: new Map(),
      dependencies: new Map(),
    };
  });
}

function copyOf(copy: EnvCopy, part: Part, parts: readonly Part[]): EnvCopy {
  const { dir, state } = copy;
  const { unitDir } = part;
  const files = filesOf(part.pieces);
  for (const [name, blocks] of Object.entries({ 'variables.tf': part.variables, 'outputs.tf': part.outputs }))
    if (blocks.size > 0) files.set(name, fileOf(files.get(name), ...blocks.values()));
  const sources = [...files].map(([name, text]) => ({ path: path.join(dir, name), text }));
  const items = itemsOf(sources);
  const declares = (name: string): boolean => items.has(`var.${name}`) && copy.items.has(`var.${name}`);
  const tfvars = copy.tfvars
    .map((file) => ({ ...file, inputs: new Map([...file.inputs].filter(([name]) => declares(name))) }))
    .filter(({ inputs, kept }) => inputs.size > 0 || !kept || part === parts.at(-1));

  const mentions = ({ pieces }: Part, name: string): boolean =>
    pieces.some(({ item }) => textOf(item.node.range).includes(name.split('/')[0] ?? name));
  const takes = (name: string): boolean => {
    if (holdsState(state, path.join(dir, name))) return false;
    if (copy.tfvars.some((file) => file.name === name)) return tfvars.some((file) => file.name === name);
    const isCommon =
      name === LOCK_FILE || [state.secret?.file, ...copy.varFiles].includes(path.join(dir, name));
    // A file that no part names may be found by a computed name.
    return isCommon || mentions(part, name) || !parts.some((other) => mentions(other, name));
  };
  return {
    ...copy,
    unitDir,
    sources,
    items,
    tfvars,
    files: copy.files.filter(takes),
    newState: addressFor(state, unitDir),
    wiring: new Map([...[...copy.wiring].filter(([name]) => declares(name)), ...part.wiring]),
    dependencies: [
      ...copy.dependencies.filter(({ name }) => items.has(`data.terraform_remote_state.${name}`)),
      ...[...part.dependencies].map(([other, mocks]) => ({
        name: labelOf(other.name),
        unitDir: other.unitDir,
        mocks,
      })),
    ],
    addresses: part.nodes.includes(REST) ? [] : part.nodes,
    exports: part.exports,
    renames: copy.renames?.filter(({ to }) => items.has(to)),
    moves: copy.moves?.filter(({ to }) => items.has(to)),
  };
}

/** `dev/terraform.tfstate` becomes `dev/vpc/terraform.tfstate`, and `dev.tfstate` becomes `dev/vpc.tfstate`. */
function addressFor(state: State, unitDir: string): State {
  const key = backendType(state.type).locationKeys?.at(-1);
  if (!key) refuse(`Cannot choose a new address in a ${state.type} backend`);
  const name = path.basename(unitDir);
  const old = stringIn(state.settings.get(key)) ?? '';
  const [, stem = '', ending = ''] = /^(.*?)(\/?terraform\.tfstate|\.tfstate|\/?)$/s.exec(old) ?? [];
  const changed =
    state.type === LOCAL
      ? mapEntries(Object.entries(LOCAL_DEFAULTS), (usual) => stringValue(path.join(unitDir, usual)))
      : new Map([[key, stringValue(`${stem && `${stem}/`}${name}${ending.replace(/^terraform/, '/$&')}`)]]);
  return { ...state, settings: new Map([...state.settings, ...changed]) };
}
