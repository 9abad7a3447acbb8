import path from 'node:path';
import { placedValues } from '../../config/dependencies/mocks.ts';
import { isChanged } from '../../config/dependencies/planned-outputs.ts';
import { valueAt } from '../../config/origins/value-path.ts';
import type { EngineError } from '../../engine/errors.ts';
import { SENSITIVE } from '../../hcl/values/marks.ts';
import { isMapping, isSequence, isWhollyKnown, NULL, type Value } from '../../hcl/values/value.ts';
import { installedModules } from '../../module/files.ts';
import { VariableSources } from '../../module/variable-sources.ts';
import { ANY, type Source } from '../../module/variable-trace.ts';
import type { Diagnostic } from '../../support/diagnostic.ts';
import { isFile } from '../../support/fs/files.ts';
import { relativePath } from '../../support/fs/paths.ts';
import { memo } from '../../support/memo.ts';
import { concealer } from '../../support/secrets/secrets.ts';
import { positionOf, type SourceRange } from '../../support/source.ts';
import { dataDirOf } from '../../workdir/init-record.ts';
import { RELAY } from '../../workdir/preview/code.ts';
import { InputTooEarly, TooEarly } from '../calls/failures.ts';
import type { Break } from '../events/unit-plan.ts';
import type { UnitParts } from '../unit/session.ts';

/** An input's name, and then the keys that lead to a part of it. */
export type VariablePath = readonly string[];

/** One thing that kept a plan with planned outputs from being made. */
export interface Obstacle extends Break {
  /** `unknown` and `data` go away once the dependencies are applied. A `fault` stays. */
  readonly kind: 'unknown' | 'data' | 'fault';
  /** The inputs, or parts of them, that it goes back to. */
  readonly inputs: readonly VariablePath[];
}

const MOST_NAMES = 5;
/** How engines and providers refuse a value for being unknown. */
const NEEDS_A_VALUE =
  /until apply|only after apply|static context|unknown (value|configuration)|(is|are) unknown|must be known|not (yet )?known/i;
/** Their detail is the user's own message, which may say anything. */
const FAILED_RULE =
  /^Invalid value for (input )?variable$|precondition failed$|^Resource postcondition failed$/;
/** A name may be known long before the thing exists. */
const DATA_SOURCE = /^(module\..*\.)?data\./;
/** Where the engine places a value that came from the environment or through a preview's relay. */
const GIVEN_VALUE = new RegExp(`^<value for var\\.([^>]+)>|local\\.${RELAY.name}\\.([\\w-]+)`);

export const placeOf = (range: SourceRange | undefined, cwd: string): string | undefined =>
  range && `${relativePath(cwd, range.file.path)}:${positionOf(range).line}`;

/** For a failure that is not the engine's. */
export function obstacleOf(failure: Diagnostic, cwd: string): Obstacle {
  return {
    kind: failure instanceof TooEarly ? 'unknown' : 'fault',
    cause: failure.message,
    place: placeOf(failure.problem.range, cwd),
    inputs: failure instanceof InputTooEarly ? [[failure.input]] : [],
  };
}

interface FailedAttempt {
  /** The inputs with every planned output. */
  readonly planned: Value | undefined;
  readonly hadUnknowns: boolean;
  /** Whether an input had fallen back already. */
  readonly isBlocked?: (input: VariablePath) => boolean;
  readonly cwd: string;
}

/** Traces the engine's errors to the inputs behind them. */
export async function obstaclesIn(
  errors: readonly EngineError[],
  { unit, setup }: Pick<UnitParts, 'unit' | 'setup'>,
  { planned, hadUnknowns, isBlocked, cwd }: FailedAttempt,
): Promise<Obstacle[]> {
  const { workdir, env, entries } = await unit.resolve((settings) => ({
    workdir: setup.location().workdir,
    env: unit.env(),
    entries: [...placedValues(settings)],
  }));
  const sources = memo(
    () => new VariableSources(workdir, installedModules(workdir, dataDirOf(workdir, env))),
  );
  const isUnknown = (input: VariablePath): boolean => !isWhollyKnown(valueAt(planned, input) ?? NULL);
  const changes = (input: VariablePath): boolean => isChanged(valueAt(planned, input));

  return errors.map((error) => {
    const kind = kindOf(error, hadUnknowns);
    const { title, detail, line = 0, code = '' } = error;
    const file = path.resolve(workdir, error.file ?? '');
    const given = GIVEN_VALUE.exec(`${error.file} ${code}`)?.slice(1).find(Boolean);
    const traced = (direct: boolean): VariablePath[] =>
      (given ? [{ steps: [given] }] : sources().at(file, line, direct))
        .flatMap((source: Source) => partsAt(planned, source.steps, kind === 'unknown' && source.keysOnly))
        .filter(kind === 'unknown' ? isUnknown : changes);
    const direct = traced(true);
    const isNew = direct.some((input) => kind !== 'unknown' || !isBlocked?.(input));
    const inputs = isNew ? direct : traced(false);
    const place = isFile(file)
      ? `${relativePath(workdir === unit.dir ? cwd : workdir, file)}:${line}`
      : placeOf(entries.find(({ input }) => input !== undefined && input === given)?.range(), cwd);

    const names = [...new Set(inputs.map((input) => `"${input.join('.')}"`))];
    const subject =
      names.length > 0 &&
      `${names.length > 1 ? 'inputs' : 'input'} ${names.slice(0, MOST_NAMES).join(', ')}${names.length > MOST_NAMES ? ' and more' : ''}`;
    const cause = {
      unknown: subject
        ? `the engine needs ${subject}, known only after apply: ${title}`
        : `the engine needs a value that is known only after apply: ${title}`,
      data: `a data source fails on ${subject ? `${subject}, from ` : ''}outputs that are not applied yet: ${title}`,
      fault: [subject, title, withoutRelay(detail)].filter(Boolean).join(': '),
    }[kind];
    return { kind, cause: concealer(unit.secrets.texts)(cause), place, inputs };
  });
}

/** The parts of the inputs that the steps lead to. With `unknownKeys`, only those whose very keys are unknown. */
function partsAt(value: Value | undefined, steps: Source['steps'], unknownKeys = false): VariablePath[] {
  if (!value) return [];
  // A member of a set has no place but its value.
  const isList = isSequence(value) && value.kind !== 'set';
  const keys = isMapping(value) ? [...value.entries.keys()] : isList ? Object.keys(value.items) : undefined;
  const [step, ...rest] = steps;
  if (step === undefined) return unknownKeys && keys ? [] : [[]];
  if (step === ANY && rest.length === 0 && !unknownKeys) return [[]];
  const followed = step === ANY ? keys : [step];
  // The keys of a sensitive map may be secret too.
  if (!followed || (step === ANY && value.marks?.has(SENSITIVE))) return [[]];
  return followed.flatMap((key) =>
    partsAt(valueAt(value, [key]), rest, unknownKeys).map((below) => [key, ...below]),
  );
}

/**
 * What is not recognised is a fault. A fault that passes for an unknown comes back in the attempt that has none.
 * OpenTofu puts the address of a built-in data source at the start of a title.
 */
function kindOf({ title, detail, address = title }: EngineError, hadUnknowns: boolean): Obstacle['kind'] {
  if (title.endsWith('postcondition failed') && DATA_SOURCE.test(address)) return 'data';
  if (FAILED_RULE.test(title)) return 'fault';
  if (hadUnknowns && NEEDS_A_VALUE.test(`${title} ${detail}`)) return 'unknown';
  return DATA_SOURCE.test(address) ? 'data' : 'fault';
}

/** A preview declares variables in a module that the user never sees. */
const withoutRelay = (detail: string): string =>
  detail
    .replace(/ This was checked by the validation rule at .*| declared at \S+?:\d+,[\d,-]+/g, '')
    .replaceAll(`module.${RELAY.name}.`, '')
    .replace(/\.$/, '');
