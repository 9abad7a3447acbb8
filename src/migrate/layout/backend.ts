import path from 'node:path';
import { LOCAL } from '../../backends/local/local.ts';
import { backendType } from '../../backends/registry.ts';
import { hclString, toHcl } from '../../hcl/syntax/write.ts';
import { relativePath } from '../../support/fs/paths.ts';
import { afterMove, type EnvCopy } from '../model/env-copy.ts';
import { allDefined, allEqual, fromUnitCode, keyCode, objectCode, stringIn } from '../model/syntax.ts';
import { usesWorkspaces } from '../read/workspaces.ts';

export interface Backends {
  /** The `remote_state` block of `root.hcl`, when one serves every unit. */
  readonly shared?: string;
  /** The locals that it reads from the `env.hcl` above these units. */
  readonly inEnv?: (copies: readonly EnvCopy[]) => string[];
  /** Without it, each unit's own block. */
  readonly inUnit?: ReadonlyMap<EnvCopy, string>;
}

const OF_UNIT = 'local.env.state[path_relative_to_include()]';
const IN_UNIT_FOLDER = '"${get_terragrunt_dir()}/';

export function backendsOf(root: string, copies: readonly EnvCopy[], file: string): Backends {
  const block = (type: string, config: string): string =>
    `remote_state {\nbackend = ${hclString(type)}\n\n${generateCode(file)}\n\nconfig = ${config}\n}`;
  const settings = new Map(copies.map((copy) => [copy, settingsOf(copy)]));
  const linesOf = (copy: EnvCopy): string[] => settings.get(copy) ?? [];
  const [first] = copies;
  const isUniform =
    allEqual(copies.map(({ newState }) => newState.type)) && !copies.some(({ newState }) => newState.inCode);
  const table = (some: readonly EnvCopy[], cell: (copy: EnvCopy) => string): string => {
    const rows = some.map((copy) => `${hclString(relativePath(root, copy.unitDir))} = ${cell(copy)}`);
    const code = objectCode(rows).replaceAll(IN_UNIT_FOLDER, '"');
    return `# Where each unit keeps its state.\nstate = ${code}`;
  };
  const privateFiles = copies.map(privateFileOf);
  const differOnlyInPrivate =
    allDefined(privateFiles) && allEqual(copies.map((copy) => linesOf(copy).join()));
  if (first && isUniform && differOnlyInPrivate && !allEqual(privateFiles)) {
    const config = withPrivate(objectCode(linesOf(first)), `${IN_UNIT_FOLDER}\${${OF_UNIT}}"`);
    return {
      shared: block(first.newState.type, config),
      inEnv: (some) => [table(some, (copy) => privateFileOf(copy) ?? '')],
    };
  }

  if (!first || !isUniform || !allEqual(privateFiles)) {
    const inUnit = copies
      .filter(({ newState }) => !newState.inCode)
      .map((copy): [EnvCopy, string] => [
        copy,
        block(copy.newState.type, withPrivate(objectCode(linesOf(copy)), privateFileOf(copy))),
      ]);
    return { inUnit: new Map(inUnit) };
  }

  const { type } = first.newState;
  const isLocal = type === LOCAL;
  const shared = (config: string): string => block(type, withPrivate(config, privateFiles[0]));
  if ((isLocal || differOnlyInPrivate) && allEqual(copies.map((copy) => linesOf(copy).join())))
    return { shared: shared(objectCode(linesOf(first))) };

  // The key is never computed: a renamed folder or a new unit must fail, not find an empty or a foreign state.
  const key = `${backendType(type).locationKeys?.at(-1)} = `;
  const keyOf = (copy: EnvCopy): string | undefined => linesOf(copy).find((line) => line.startsWith(key));
  const common = linesOf(first).filter(
    (line) => !isLocal && line !== keyOf(first) && copies.every((copy) => linesOf(copy).includes(line)),
  );
  const ownOf = (copy: EnvCopy): string[] => linesOf(copy).filter((line) => !common.includes(line));
  const restOf = (copy: EnvCopy): string[] => ownOf(copy).filter((line) => line !== keyOf(copy));

  const hasRest = copies.some((copy) => restOf(copy).length > 0);
  const differsOnlyInKey = (copy: EnvCopy): boolean =>
    keyOf(copy) !== undefined &&
    copies.every((other) => other.envDir !== copy.envDir || restOf(other).join() === restOf(copy).join());
  if (copies.every(differsOnlyInKey) && !(isLocal && hasRest)) {
    const config = objectCode([key + (isLocal ? `${IN_UNIT_FOLDER}\${${OF_UNIT}}"` : OF_UNIT), ...common]);
    return {
      shared: shared(hasRest ? `merge(local.env.backend, ${config})` : config),
      inEnv: (some) => [
        ...(hasRest ? some.slice(0, 1).map((copy) => `backend = ${objectCode(restOf(copy))}`) : []),
        table(some, (copy) => keyOf(copy)?.slice(key.length) ?? ''),
      ],
    };
  }
  const remote = common.length > 0 ? `merge(${OF_UNIT}, ${objectCode(common)})` : OF_UNIT;
  const local = `{\nfor name, file in ${OF_UNIT} :\nname => ${IN_UNIT_FOLDER}\${file}"\n}`;
  return {
    shared: shared(isLocal ? local : remote),
    inEnv: (some) => [table(some, (copy) => objectCode(ownOf(copy)))],
  };
}

/** The code for the path of the private file that completes a unit's backend. */
function privateFileOf(copy: EnvCopy): string | undefined {
  const { secret } = copy.newState;
  return secret && fromUnitCode(relativePath(copy.unitDir, afterMove(copy, secret.file)));
}

function withPrivate(config: string, file: string | undefined): string {
  if (!file) return config;
  const hidden = `jsondecode(read_tfvars_file(${file}))`;
  return config === objectCode([]) ? hidden : `merge(${config}, ${hidden})`;
}

const generateCode = (file: string): string =>
  `generate = {\npath = ${hclString(file)}\nif_exists = "overwrite_terragrunt"\n}`;

function settingsOf(copy: EnvCopy): string[] {
  const { type, settings, secret } = copy.newState;
  return [...settings]
    .filter(([name]) => !secret?.names.includes(name) && (name !== 'workspace_dir' || usesWorkspaces(copy)))
    .map(([name, value]) => {
      const file = type === LOCAL ? stringIn(value) : undefined;
      const code =
        file && path.isAbsolute(file) ? fromUnitCode(relativePath(copy.unitDir, file)) : toHcl(value);
      return `${keyCode(name)} = ${code}`;
    });
}
