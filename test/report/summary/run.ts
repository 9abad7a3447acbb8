import { sandbox } from '../../support/index.ts';
import { reporterWith } from '../harness.ts';

const NEEDS = { vpc: [], db: ['vpc'], firewall: ['vpc'], app: ['db', 'firewall'] };

export const PLAN = {
  accuracy: 'exact',
  waitsFor: [],
  causes: [],
  resources: [],
  drift: [],
  outputs: [],
  invocations: [],
  moves: [],
  preview: false,
  detailed: true,
};

export const replace = (address) => ({
  address,
  action: 'replace',
  forcedBy: ['cidr_block'],
  attributes: [],
});

/** Reports a run of units given as `{ name, needs, plan, lines, secrets, error }`, in every format. */
export async function report(units, options = {}) {
  const box = sandbox();
  const run = reporterWith({
    cwd: box.root,
    summaryFile: ['s.json', 's.md', 's.html'],
    logLevel: 'error',
    ...options,
  });
  const { folder, emit } = run;
  const graph = new Map(
    units.map(({ name, needs = [] }) => [folder(name), needs.map((other) => ({ to: folder(other) }))]),
  );
  emit({ type: 'run-started', args: ['plan', '-var=key=hunter2'], units: [...graph.keys()], graph });
  for (const { name, plan = {}, lines = [], secrets = [], error } of units) {
    const unit = folder(name);
    run.start(name);
    emit({ type: 'secrets-found', unit, secrets: () => secrets });
    for (const line of lines) run.print(name, line);
    const causes = (plan.causes ?? []).map((cause) => ({ ...cause, unit: folder(cause.unit) }));
    const waitsFor = (plan.waitsFor ?? []).map(folder);
    if (!error) emit({ type: 'unit-planned', unit, plan: { ...PLAN, ...plan, causes, waitsFor } });
    run.time += 1000 + 20 * lines.length;
    const replaced = plan.resources?.length ?? 0;
    const changes = { add: replaced, change: replaced === 0 && lines.length > 0 ? 1 : 0, destroy: replaced };
    run.end(
      name,
      error
        ? { result: 'failed', exitCode: 1, problem: error }
        : { result: 'succeeded', exitCode: 0, changes },
    );
  }
  await run.close();
  return { ...box, stderr: run.stderr };
}

/** Environments of four units. Of every three, one replaces its network, one is quiet, and one has a failure. */
export function estate(environments) {
  const lines = (address, verb) => [
    `  # ${address} ${verb}`,
    '  ~ resource "a" "b" {',
    ...Array.from({ length: 30 }, (_, n) => `      ~ setting_${n} = "before" -> "after"`),
    '    }',
  ];
  return Array.from({ length: environments }, (_, n) => `env-${n}`).flatMap((env, n) =>
    Object.entries(NEEDS).map(([name, needs]) => {
      const cause = { unit: `${env}/vpc`, output: 'id', known: false, places: ['input "vpc_id"'] };
      const changing = {
        vpc: {
          plan: { resources: [replace('aws_vpc.main')] },
          lines: lines('aws_vpc.main', 'must be replaced'),
        },
        db: { plan: { causes: [cause] }, lines: lines('aws_db_instance.main', 'will be updated in-place') },
        app: { plan: { accuracy: 'deferred', reason: 'count is not known', waitsFor: [`${env}/db`] } },
      };
      const failing = { app: { error: { summary: 'tofu plan failed', detail: 'Access denied' } } };
      return {
        name: `${env}/${name}`,
        needs: needs.map((other) => `${env}/${other}`),
        ...[changing, {}, failing][n % 3][name],
      };
    }),
  );
}
