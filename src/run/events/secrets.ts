import type { UnitConfig } from '../../config/load/unit.ts';
import { entriesOf } from '../../config/schema/setting.ts';
import type { EngineCommand } from '../../engine/command/command.ts';
import { completeCommand } from '../../engine/command/extra-arguments.ts';
import { type DocumentChange, type PlanDocument } from '../../engine/plan/json.ts';
import { parseExpression } from '../../hcl/syntax/parser.ts';
import type { Module } from '../../module/module.ts';
import { evaluateConstant, givenVariables, varFolderAt, variableArguments } from '../../module/tfvars.ts';
import { ifValid } from '../../support/diagnostic.ts';
import type { Environment } from '../../support/environment.ts';
import { memberOf } from '../../support/member-of.ts';
import { secretsInData } from '../../support/secrets/keys.ts';

/** A provider may copy a sensitive variable into an attribute that is not sensitive. May suspend. */
export function noteSensitiveVariables(
  unit: UnitConfig,
  typed: EngineCommand,
  { module, workdir }: { readonly module: Module; readonly workdir: string },
  env: Environment,
): void {
  const sensitive = [...module.variables].filter(([, variable]) => variable.sensitive);
  if (sensitive.length === 0) return;
  const inputs = entriesOf(unit.settings().value('inputs'));
  // What cannot be read here, the engine reports.
  const given = ifValid(() =>
    givenVariables(variableArguments(completeCommand(unit, typed, env).flags), env, varFolderAt(workdir)),
  );
  for (const [name, { parsed }] of sensitive) {
    unit.secrets.add(env[`TF_VAR_${name}`]);
    for (const value of [inputs.get(name), given?.get(name)?.value]) {
      if (value) unit.secrets.note(value, true);
      if (!parsed || value?.kind !== 'string') continue;
      const spelled = ifValid(() => evaluateConstant(parseExpression({ path: name, text: value.value })));
      if (spelled) unit.secrets.note(spelled, true);
    }
  }
}

/** What a plan's JSON flags as sensitive, and yet holds in plain text. */
export function secretsOfPlan(json: string): string[] {
  const document = JSON.parse(json) as PlanDocument;
  const changes: DocumentChange[] = [
    ...[...(document.resource_changes ?? []), ...(document.resource_drift ?? [])].map(({ change }) => change),
    ...Object.values(document.output_changes ?? {}),
  ];
  const declared = ['configuration', 'root_module', 'variables'].reduce(memberOf, document as unknown);
  return [
    ...changes.flatMap((change) => [
      ...flagged(change.before, change.before_sensitive),
      ...flagged(change.after, change.after_sensitive),
    ]),
    ...Object.entries(memberOf(document, 'variables') ?? {}).flatMap(([name, variable]) =>
      flagged(variable, memberOf(memberOf(declared, name), 'sensitive')),
    ),
  ];
}

function flagged(data: unknown, mask: unknown): string[] {
  if (mask === true) return secretsInData(data);
  if (!mask || typeof data !== 'object') return [];
  return Object.entries(data ?? {}).flatMap(([key, part]) => flagged(part, memberOf(mask, key)));
}
