import path from 'node:path';
import { createLoader } from '../../config/create-loader.ts';
import { dependenciesOf } from '../../config/dependencies/edges.ts';
import type { ConfigLoader, LoaderOptions } from '../../config/load/loader.ts';
import type { UnitContext } from '../../config/load/context.ts';
import { type Target, UnitConfig } from '../../config/load/unit.ts';
import { everySetting, type Section } from '../../config/schema/section.ts';
import { isStackFile } from '../../config/schema/stack-schema.ts';
import { findFiles } from '../../graph/discovery.ts';
import { findUnits } from '../../graph/tree.ts';
import { deepMarks } from '../../hcl/values/marks.ts';
import { NULL } from '../../hcl/values/value.ts';
import { asFailure, type Problem } from '../../support/diagnostic.ts';
import type { LocationOptions } from '../../workdir/location.ts';

/** The tree that an edit may touch. */
export interface Scope {
  readonly top: string;
  readonly cwd: string;
  readonly options: LoaderOptions;
  readonly context: UnitContext;
  readonly locations: LocationOptions;
}

export interface Surveyed {
  readonly config: UnitConfig;
  readonly targets: readonly Target[];
  /** Why some targets may be missing. */
  readonly edgeProblems: readonly Problem[];
  /** Those, and all else that cannot be evaluated. */
  readonly problems: readonly Problem[];
}

/** Sees the files as they are now, runs no command and asks no cloud. */
export function freshLoader({ options }: Scope): ConfigLoader {
  return createLoader({ ...options, credentials: undefined, warn: undefined, log: () => undefined });
}

export const openConfig = (scope: Scope, loader: ConfigLoader, file: string): UnitConfig =>
  new UnitConfig(loader, file, { ...scope.context, skipsSlowCalls: true });

/** Every unit, evaluated as far as that needs no outputs, by its folder. */
export async function surveyUnits(scope: Scope): Promise<Map<string, Surveyed>> {
  const units = await findUnits(freshLoader(scope), { ...scope.context, skipsSlowCalls: true }, scope.top);
  const found = new Map<string, Surveyed>();
  for (const config of units) {
    const { targets, problems: edgeProblems } = await dependenciesOf(config);
    const problems = [...edgeProblems, ...(await evaluateAll(config))];
    found.set(config.dir, { config, targets, edgeProblems, problems });
  }
  return found;
}

export function stackConfigs(scope: Scope): UnitConfig[] {
  const loader = freshLoader(scope);
  return findFiles(scope.top, isStackFile, scope.options).map((file) => openConfig(scope, loader, file));
}

async function evaluateAll(unit: UnitConfig): Promise<Problem[]> {
  const problems: Problem[] = [];
  const attempt = <T>(read: (settings: Section) => T): Promise<T | undefined> =>
    unit.resolve(read).catch((error: unknown) => void problems.push(asFailure(error).problem));
  await attempt(() => unit.file.evaluateLocals());
  for (const { section, name } of (await attempt((settings) => [...everySetting(settings)])) ?? [])
    await attempt(() => deepMarks(section.value(name) ?? NULL));
  return problems;
}

export const folderOf = ({ configPath }: Target): string => path.dirname(configPath);
