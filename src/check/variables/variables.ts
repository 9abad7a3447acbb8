import type { UnitConfig } from '../../config/load/unit.ts';
import type { ValuePath } from '../../config/origins/value-path.ts';
import { entriesOf, rangeOfKey, type Setting } from '../../config/schema/setting.ts';
import { credentialsIn } from '../../config/secret-sources.ts';
import type { Body } from '../../hcl/syntax/ast.ts';
import { parseHclJson } from '../../hcl/syntax/json.ts';
import { parseHcl } from '../../hcl/syntax/parser.ts';
import { SENSITIVE, withMarks } from '../../hcl/values/marks.ts';
import type { Value } from '../../hcl/values/value.ts';
import type { ModuleInterface, Variable } from '../../module/interface.ts';
import { type GivenVariable, receivedValue } from '../../module/tfvars.ts';
import { Cache } from '../../support/cache.ts';
import { amend, ifValid, type Note } from '../../support/diagnostic.ts';
import { memo } from '../../support/memo.ts';
import { type SourceRange, textOf } from '../../support/source.ts';
import { closestName, didYouMean, shortlister } from '../../support/text/suggest.ts';
import { receivedInput } from '../../workdir/inputs.ts';
import type { UnitFinding } from '../finding.ts';
import { sensitiveOutputsIn } from '../outputs.ts';
import { concealed, partAt, placesOfValue } from '../places.ts';
import { spellsOut } from '../secrets.ts';
import { validationVerdicts } from '../values/validation.ts';
import type { OtherVariables, Verdict } from '../values/verdict.ts';
import { verdictsOn } from '../values/verdicts.ts';
import { type Given, placeOfArgument } from './given.ts';

const VAR_FILE_BODIES = new Cache<Body>('until-files-change');

/** Holds what a unit sets against its module's variables. May suspend. */
export function variableFindings(unit: UnitConfig, module: ModuleInterface, given: Given): UnitFinding[] {
  const setting = ifValid(() => unit.settings().setting('inputs') ?? null);
  const inputs = entriesOf(setting?.value);
  const inputsAreKnown = setting !== undefined && setting?.value.kind !== 'unknown';
  const isComplete = inputsAreKnown && given.isComplete;
  const received = (variable: Variable): Value | undefined => {
    const other = given.variables.get(variable.name);
    const input = inputs.get(variable.name);
    if (!other) return input && receivedInput(input, variable);
    // Secrets travel in the environment.
    return withMarks(
      receivedValue(other, variable),
      other.kind === 'environment' ? new Set([SENSITIVE]) : undefined,
    );
  };
  const others: OtherVariables = (name) => {
    const variable = module.variables.get(name);
    const value = variable && received(variable);
    return variable && (value || isComplete) ? { variable, value } : undefined;
  };
  const findings: UnitFinding[] = [];
  const missing: Variable[] = [];
  for (const variable of module.variables.values()) {
    const { name } = variable;
    const value = received(variable);
    if (!value) {
      if (!isComplete || given.names.has(name)) continue;
      if (variable.required) missing.push(variable);
      else
        for (const verdict of validationVerdicts(variable, undefined, others, unit.loader.caches))
          findings.push(refusedDefault(verdict, name, placeForInputs(unit)));
      continue;
    }
    const other = given.variables.get(name);
    const credentials = memo(() => credentialsIn(value, name));
    for (const verdict of verdictsOn(variable, value, others, unit.loader.caches)) {
      const places = other
        ? placesOfGiven(unit, name, other, given, verdict.path)
        : placesOfValue(unit.file, name, verdict.path);
      const fallback = setting && !other ? rangeOfKey(setting, name) : placeForInputs(unit);
      const [range = fallback, use] = places;
      const showsCredential = credentials().some((text) => text && textOf(range).includes(text));
      findings.push(
        placed({ ...verdict, sensitive: verdict.sensitive || showsCredential }, range, use, other),
      );
    }
    if (setting && !other && !variable.sensitive) findings.push(...exposures(variable, value, setting));
  }
  for (const [name, { kind }] of given.variables)
    if (kind === 'argument' && !module.variables.has(name)) findings.push(undeclared(unit, name, module));
  if (missing.length === 0) return findings;
  const near = shortlister([...inputs.keys()].filter((name) => !module.variables.has(name)));
  return [...findings, ...missing.map((variable) => unset(unit, variable, near(variable.name)))];
}

function placed(
  { rule, problem, sensitive, quotes }: Verdict,
  written: SourceRange,
  use: SourceRange | undefined,
  other: GivenVariable | undefined,
): UnitFinding {
  const range = sensitive ? concealed(written) : written;
  const wording = quotes && !spellsOut(range, quotes.value) ? quotes.otherwise : {};
  const notes: Note[] = [
    ...(use ? [{ message: 'The input takes it here', range: use }] : []),
    ...(other && other.kind !== 'file' ? [{ message: `The value comes from ${other.by}` }] : []),
    ...(problem.notes ?? []),
  ];
  return { rule, problem: amend(problem, { ...wording, range, notes }) };
}

function refusedDefault(verdict: Verdict, name: string, range: SourceRange): UnitFinding {
  const problem = amend(verdict.problem, {
    ...verdict.quotes?.otherwise,
    summary: `Nothing sets ${name}, and its default breaks a validation rule of its module`,
    fix: `Add ${name} to inputs.`,
    range,
  });
  return { rule: verdict.rule, problem };
}

/** An engine lets an input or a var file set what is not declared, but not `-var`. */
function undeclared(unit: UnitConfig, name: string, { variables }: ModuleInterface): UnitFinding {
  return {
    rule: 'invalid-config',
    problem: {
      summary: `-var sets "${name}", which the module does not declare`,
      fix: didYouMean(name, variables.keys()) ?? 'Remove the argument, or declare the variable.',
      range: placeOfArgument(unit.settings(), 'plan', `${name}=`) ?? placeForInputs(unit),
    },
  };
}

function placesOfGiven(
  unit: UnitConfig,
  name: string,
  { kind, by }: GivenVariable,
  { files }: Given,
  path: ValuePath,
): SourceRange[] {
  const file = kind === 'file' ? files.get(by) : undefined;
  if (!file) {
    const range = placeOfArgument(unit.settings(), 'plan', kind === 'argument' ? `${name}=` : by);
    return [range ?? placeForInputs(unit)];
  }
  if ('start' in file) return [file];
  const parse = (): Body => (by.endsWith('.json') ? parseHclJson(file, new Map()) : parseHcl(file));
  const body = ifValid(() => unit.loader.caches.get(VAR_FILE_BODIES, by, parse));
  const expression = body?.attributes.get(name)?.expression;
  return [expression ? partAt(expression, path).range : { file, start: 0, end: 0 }];
}

function exposures({ name, range }: Variable, value: Value, inputs: Setting): UnitFinding[] {
  return sensitiveOutputsIn(value).map(({ dependency, output }) => ({
    rule: 'sensitive-output',
    problem: {
      summary: `The sensitive output "${output.name}" of dependency "${dependency}" goes to the variable "${name}", which is not sensitive`,
      detail: 'Plans and logs would show it.',
      fix: 'Set sensitive = true on the variable. If the value is no secret, wrap it in nonsensitive().',
      range: rangeOfKey(inputs, name),
      notes: [{ message: 'The variable is declared here', range }],
    },
  }));
}

function unset(unit: UnitConfig, { name, range }: Variable, spare: readonly string[]): UnitFinding {
  const meant = closestName(name, spare);
  return {
    rule: 'missing-variable',
    problem: {
      summary: `Nothing sets the required variable "${name}"`,
      fix: meant
        ? `If the input "${meant}" is meant for it, rename that.`
        : `Add ${name} to inputs, or give the variable a default.`,
      range: placeForInputs(unit),
      notes: [{ message: 'The variable is declared here', range }],
    },
  };
}

/** The unit's own inputs, or else those beside its source: a root file's are for other modules too. */
function placeForInputs(unit: UnitConfig): SourceRange {
  const source = unit.settings().block('terraform')?.setting('source')?.layers[0].range;
  const beside = unit.file.files().find(({ body }) => body.range.file === source?.file);
  const inputs = unit.file.body.attributes.get('inputs') ?? beside?.body.attributes.get('inputs');
  return inputs?.nameRange ?? source ?? unit.file.own.range;
}
