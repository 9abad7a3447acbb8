import { writeFileSync } from 'node:fs';
import path from 'node:path';
import type PQueue from 'p-queue';
import { type EngineFolder, listWorkspaces, pullState } from '../../backends/engine/commands.ts';
import { LOCAL } from '../../backends/local/local.ts';
import { backendType } from '../../backends/registry.ts';
import { createLoader } from '../../config/create-loader.ts';
import type { DocumentOutput, PlanDocument } from '../../engine/plan/json.ts';
import { refuse } from '../../hcl/functions/result.ts';
import { runUnit } from '../../run/unit/run-unit.ts';
import { Session } from '../../run/unit/session.ts';
import { asFailure, Diagnostic, orElse } from '../../support/diagnostic.ts';
import { readText } from '../../support/fs/files.ts';
import { relativePath } from '../../support/fs/paths.ts';
import { inScratchFolder } from '../../support/fs/scratch-folder.ts';
import type { Context } from '../model/context.ts';
import type { EnvCopy } from '../model/env-copy.ts';
import { addressAfter, type Move, reversed } from '../model/moves.ts';
import { identityOf } from '../read/state.ts';
import { usesWorkspaces } from '../read/workspaces.ts';
import { isEmptyState } from './divide-state.ts';
import { engineIn, runIn } from './engine.ts';
import { mirror } from './files.ts';

const PROBE = 'terrafold_probe_';

export interface Before {
  readonly plan: PlanDocument;
  /** Only when the folder is to be split. */
  readonly state?: string;
  readonly probes: ReadonlyMap<string, DocumentOutput>;
  /** The other workspaces that hold a state. One that cannot be planned, as for lack of its var file, has no plan. */
  readonly workspaces: ReadonlyMap<string, PlanDocument | undefined>;
}

type Identities = ReadonlySet<string | undefined>;

interface BeforeOptions {
  /** For a split: the expressions whose values cross between its parts. */
  readonly expressions?: readonly string[];
  /** Those expressions have the new names, and the original the old ones. */
  readonly renames: readonly Move[];
  /** The states that the migrated folders have selected. */
  readonly selected: Identities;
  /** A plugin cache is not safe for two inits at once. */
  readonly inits: PQueue;
}

/** A backend that stays in the code may take its workspace from the environment. */
const workspaceOf = ({ env }: Context, { state }: EnvCopy): string | undefined =>
  state.workspace ?? (state.inCode ? env.TF_WORKSPACE : undefined);

/**
 * Plans the original with the plain engine, in a mirror, so that `init` writes nothing in the user's folder.
 * With `expressions`, it also finds their values and pulls the state.
 */
export function planBefore(
  context: Context,
  copy: EnvCopy,
  { expressions, renames, selected, inits }: BeforeOptions,
): Promise<Before> {
  return inScratchFolder(async (scratch) => {
    const { dir, state, varFiles } = copy;
    const cwd = mirror(dir, path.join(scratch, 'tree'), copy.products);
    // Inside a tuple, even a null keeps its type.
    const asWritten = (expressions ?? []).map((each) => addressAfter(reversed(renames), each));
    const outputs = asWritten.map(
      (expression, at) =>
        `output "${PROBE}${at}" {\nvalue = [${expression}]\nsensitive = true\n}\noutput "${PROBE}${at}_secret" {\nvalue = try(issensitive(jsonencode(${expression})), false)\nsensitive = true\n}\n`,
    );
    if (outputs.length > 0) writeFileSync(path.join(cwd, `${PROBE}outputs.tf`), outputs.join(''));
    const name = copy.sharesDir ? copy.env : relativePath(context.root, dir);
    const engineFor = (TF_WORKSPACE?: string): EngineFolder => engineIn(context, cwd, name, TF_WORKSPACE);
    const engine = engineFor(workspaceOf(context, copy));
    const planWith = async (each: EngineFolder): Promise<PlanDocument> => {
      const saved = path.join(scratch, 'plan');
      await runIn(each, 'plan', '-no-color', `-out=${saved}`, ...varFiles.map((file) => `-var-file=${file}`));
      return JSON.parse(await runIn(each, 'show', '-json', saved)) as PlanDocument;
    };
    const settings = state.partial.map((entry) => `-backend-config=${entry}`);
    // A workspace that was paired by name may not exist, and init would then ask for another or create it.
    const paired = copy.sharesDir && !state.inCode ? state.workspace : undefined;
    const first = paired ? engineFor() : engine;
    await inits.add(() => runIn(first, 'init', '-no-color', ...settings));
    const existing = paired ? await listWorkspaces(first) : [];
    if (paired && !existing.includes(paired))
      refuse(
        `The backend of ${name} has no workspace ${paired}, only ${existing.join(', ')}`,
        'Nothing was changed. Pair them with --workspace ENV=NAME, or create the workspace.',
      );
    const plan = await planWith(engine);

    const workspaces = new Map<string, PlanDocument | undefined>();
    for (const other of await otherWorkspaces(copy, engine, selected)) {
      // Another workspace may need other credentials or variables than we have.
      const text = await orElse(null, pullState(engineFor(other)));
      if (text !== null && isEmptyState(text, name)) continue;
      if (expressions)
        refuse(
          `Cannot split ${name}: its workspace "${other}" has a state too`,
          'Nothing was changed. Migrate without --split.',
        );
      workspaces.set(other, await orElse(undefined, planWith(engineFor(other))));
    }

    const planned = plan.planned_values?.outputs ?? {};
    const probes = (expressions ?? []).map((expression, at): [string, DocumentOutput] => {
      const output = planned[`${PROBE}${at}`];
      const [value] = (output?.value ?? []) as unknown[];
      const [, [type]] = (output?.type ?? ['tuple', []]) as [string, unknown[]];
      if (value !== undefined && type !== undefined)
        return [expression, { value, type, sensitive: planned[`${PROBE}${at}_secret`]?.value === true }];
      refuse(
        `Cannot split ${name}: ${expression} is not yet known, so no state can pass it on`,
        'Apply what is pending first, or migrate without --split.',
      );
    });
    const own = Object.entries(plan.output_changes ?? {}).filter(([output]) => !output.startsWith(PROBE));
    return {
      plan: { ...plan, output_changes: Object.fromEntries(own) },
      state: expressions && ((await pullState(engine)) ?? ''),
      probes: new Map(probes),
      workspaces,
    };
  });
}

async function otherWorkspaces(copy: EnvCopy, engine: EngineFolder, selected: Identities): Promise<string[]> {
  const { state } = copy;
  if (copy.sharesDir) return [];
  // An engine lists a service's workspaces, which may belong to other code.
  if (state.inCode || backendType(state.type).lacksWorkspaces) return [];
  if (state.type === LOCAL && !usesWorkspaces(copy)) return [];
  return (await listWorkspaces(engine)).filter((name) => {
    if (name === (engine.env.TF_WORKSPACE ?? 'default')) return false;
    const identity = identityOf({ ...state, workspace: name === 'default' ? undefined : name });
    return identity === undefined || !selected.has(identity);
  });
}

/** Plans a new unit exactly as `terrafold plan` would. */
export function planAfter(
  context: Context,
  copy: EnvCopy,
  TF_WORKSPACE = workspaceOf(context, copy),
): Promise<PlanDocument> {
  const { root, processes, log, tfPath } = context;
  const { unitDir } = copy;
  const env = { ...context.env, TF_WORKSPACE };
  return inScratchFolder(async (scratch) => {
    const loader = createLoader({ env, features: new Map(), sourceFlag: '', processes, log });
    const session = new Session(loader, () => undefined, {
      cwd: root,
      locations: {},
      engine: { tfPath, noColor: true },
      providers: {},
      bootstrap: {},
      workdirs: {},
    });
    const jsonPlan = path.join(scratch, 'plan.json');
    try {
      const args = ['plan', '-input=false', `-out=${path.join(scratch, 'plan')}`];
      const unit = session.open(path.join(unitDir, 'terragrunt.hcl'), args);
      await runUnit(session, unit, 'silent', { jsonPlan });
      return JSON.parse(readText(jsonPlan)) as PlanDocument;
    } catch (error) {
      const { problem } = asFailure(error);
      const summary = `Cannot plan the new ${relativePath(root, unitDir)}: ${problem.summary}`;
      throw new Diagnostic({ ...problem, summary });
    } finally {
      await session.close();
    }
  });
}
