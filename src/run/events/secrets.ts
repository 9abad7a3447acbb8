import path from 'node:path';
import type { UnitConfig } from '../../config/load/unit.ts';
import { entriesOf } from '../../config/schema/setting.ts';
import type { EngineCommand } from '../../engine/command/command.ts';
import { completeCommand } from '../../engine/command/extra-arguments.ts';
import { type DocumentChange, type PlanDocument } from '../../engine/plan/json.ts';
import { parseExpression } from '../../hcl/syntax/parser.ts';
import { SENSITIVE } from '../../hcl/values/marks.ts';
import type { Value } from '../../hcl/values/value.ts';
import { moduleFilesIn } from '../../module/files.ts';
import type { Module } from '../../module/module.ts';
import { evaluateConstant, givenVariables, varFolderAt, variableArguments } from '../../module/tfvars.ts';
import { ifValid } from '../../support/diagnostic.ts';
import type { Environment } from '../../support/environment.ts';
import { readBytes } from '../../support/fs/files.ts';
import { memberOf } from '../../support/member-of.ts';
import { secretsInData } from '../../support/secrets/keys.ts';

/**
 * Notes what the variables hold that is sensitive, in the form that the engine reads it in. One that is declared
 * sensitive counts too, as a provider may copy it into an attribute that is not. May suspend.
 */
export function noteSensitiveVariables(
  unit: UnitConfig,
  typed: EngineCommand,
  { module, workdir }: { readonly module: Module; readonly workdir: string },
  env: Environment,
): void {
  const { secrets } = unit;
  if (secrets.isEmpty && ![...module.variables.values()].some(({ sensitive }) => sensitive)) return;
  const inputs = entriesOf(unit.settings().value('inputs'));
  // What cannot be read here, the engine reports.
  const given = ifValid(() =>
    givenVariables(variableArguments(completeCommand(unit, typed, env).flags), env, varFolderAt(workdir)),
  );
  const generated = new Map(
    unit
      .settings()
      .blocks('generate')
      .filter((block) => !block.bool('disable'))
      .map((block) => [path.resolve(workdir, block.string('path')), block.value('contents')]),
  );
  const isSecretFile = (file = ''): boolean => generated.get(file)?.marks?.has(SENSITIVE) === true;
  for (const [name, { sensitive, parsed }] of module.variables) {
    const note = (value: Value | undefined, isSecret: boolean): void => {
      if (!value) return;
      const text = value.kind === 'string' ? value.value : '';
      const secret = isSecret || secrets.texts.has(text);
      const spelled =
        secret && parsed && text && ifValid(() => evaluateConstant(parseExpression({ path: name, text })));
      for (const form of spelled ? [value, spelled] : [value]) {
        secrets.note(form, secret);
        secrets.noteKeys(form, secret);
      }
    };
    const [input, winner] = [inputs.get(name), given?.get(name)];
    if (sensitive) secrets.add(env[`TF_VAR_${name}`]);
    note(input, sensitive);
    note(winner?.value, sensitive || isSecretFile(winner?.by));
    if (input && !sensitive) secrets.noteInput(input);
  }
  if (secrets.keys().length === 0) return;
  secrets.notePublic(unit.dir);
  for (const file of [workdir, ...module.localModules].flatMap(moduleFilesIn))
    if (!generated.has(file)) secrets.notePublic(readBytes(file).toString());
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
