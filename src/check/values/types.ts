import { pathText, type ValuePath } from '../../config/origins/value-path.ts';
import { deepMarks, SENSITIVE } from '../../hcl/values/marks.ts';
import { sortedEntries } from '../../hcl/values/order.ts';
import { quote } from '../../hcl/values/quote.ts';
import { describeType } from '../../hcl/values/type.ts';
import { describeValue, type Entries, isMapping, isSequence, type Value } from '../../hcl/values/value.ts';
import type { Variable } from '../../module/interface.ts';
import {
  conform,
  type Constraint,
  constraintOf,
  memberOf,
  type ObjectConstraint,
} from '../../module/types.ts';
import { ifValid, type Problem } from '../../support/diagnostic.ts';
import { didYouMean } from '../../support/text/suggest.ts';
import { lacksCommonType } from './common-type.ts';
import type { Verdict } from './verdict.ts';

/** A part of a variable's value. */
interface Place {
  readonly variable: Variable;
  readonly path: ValuePath;
  /** As messages name it, without the keys of a sensitive map. */
  readonly name: string;
  /** It is, or is inside, a value marked sensitive. */
  readonly marked: boolean;
}

/** Every part that does not convert to the variable's type, and every attribute that the type drops. */
export function typeVerdicts(variable: Variable, value: Value): Verdict[] {
  const place: Place = { variable, path: [], name: variable.name, marked: false };
  if (value.kind === 'null' && !variable.nullable && variable.required)
    return [
      mismatch(place, {
        summary: `${variable.name} must not be null`,
        detail: 'The variable has nullable = false and no default.',
        fix: 'Give it a value.',
      }),
    ];
  const constraint = constraintOf(variable.type);
  return constraint ? verdictsAt(value, constraint, place) : [];
}

function verdictsAt(value: Value, constraint: Constraint, outer: Place): Verdict[] {
  if (constraint.kind === 'any' || value.kind === 'null' || value.kind === 'unknown') return [];
  const place = value.marks?.has(SENSITIVE) ? { ...outer, marked: true } : outer;
  const parts = partsOf(value, constraint);
  if (!parts) return ifValid(() => conform(value, constraint)) ? [] : [wrongKind(value, constraint, place)];

  const verdicts = parts.flatMap(([key, part]) => {
    const member = memberOf(constraint, key);
    return member ? verdictsAt(part, member, within(place, key, constraint)) : [];
  });
  if (constraint.kind === 'object' && isMapping(value))
    return [...verdicts, ...attributeVerdicts(value.entries, constraint, place)];
  const partsFit = !verdicts.some(({ rule }) => rule === 'type-mismatch');
  if (!('element' in constraint && partsFit && lacksCommonType(value, constraint))) return verdicts;
  const problem = {
    summary: `The items of ${place.name} have no type in common`,
    detail: `In a ${constraint.kind}, "any" stands for one type that all the items share.`,
    fix: 'Give the items the same shape.',
  };
  return [...verdicts, mismatch(place, problem, value)];
}

/** Undefined unless the type is for a collection of this shape. */
function partsOf(value: Value, constraint: Constraint): (readonly [string | number, Value])[] | undefined {
  const { kind } = constraint;
  if (isMapping(value)) return kind === 'map' || kind === 'object' ? sortedEntries(value.entries) : undefined;
  if (!isSequence(value)) return undefined;
  const fits =
    kind === 'tuple' ? constraint.elements.length === value.items.length : kind === 'list' || kind === 'set';
  return fits ? [...value.items.entries()] : undefined;
}

function wrongKind(value: Value, constraint: Constraint, place: Place): Verdict {
  const tupleOf = ({ length }: readonly unknown[]): string =>
    `a tuple of ${length} item${length === 1 ? '' : 's'}`;
  let wanted = `${constraint.kind === 'object' ? 'an' : 'a'} ${describeType(constraint)}`;
  let found = isSequence(value) ? 'a list' : describeValue(value);
  if (constraint.kind === 'tuple') wanted = tupleOf(constraint.elements);
  if (constraint.kind === 'tuple' && isSequence(value)) found = `one of ${value.items.length}`;
  const fix = `Give it ${wanted}, or change the variable's type.`;
  const summaryOf = (what: string): string => `${place.name} must be ${wanted}, but is ${what}`;
  const otherwise = { summary: summaryOf(found), fix };
  if (value.kind !== 'string' || isSecret(place)) return mismatch(place, otherwise, value);
  const summary = summaryOf(`the string ${quote(value.value)}`);
  return { ...mismatch(place, { summary, fix }, value), quotes: { value, otherwise } };
}

function attributeVerdicts(
  given: Entries,
  { attributes, defaults }: ObjectConstraint,
  place: Place,
): Verdict[] {
  const unset = [...attributes.keys()].filter((name) => !given.has(name));
  const missing = unset
    .filter((name) => !defaults.has(name))
    .map((name) =>
      mismatch(place, {
        summary: `${place.name} lacks the required attribute ${quote(name)}`,
        fix: 'Add it. It may be null.',
      }),
    );
  const dropped = sortedEntries(given)
    .filter(([name]) => !attributes.has(name))
    .map(([name, part]) => {
      const problem = {
        summary: `The type of ${place.name} drops ${isSecret(place) ? 'an attribute' : `the attribute ${quote(name)}`}`,
        detail:
          'The engine leaves out an attribute that the type does not name, so the module never sees it.',
        fix: didYouMean(name, unset) ?? "Remove it, or add it to the variable's type.",
      };
      return verdict('dropped-attribute', within(place, name), problem, part);
    });
  return [...missing, ...dropped];
}

const isSecret = ({ variable, marked }: Place): boolean => marked || variable.sensitive;

function within(place: Place, key: string | number, holder?: Constraint): Place {
  const step = isSecret(place) && holder?.kind === 'map' ? '[*]' : pathText(['_', key]).slice(1);
  return { ...place, path: place.marked ? place.path : [...place.path, key], name: place.name + step };
}

const mismatch = (place: Place, problem: Problem, part?: Value): Verdict =>
  verdict('type-mismatch', place, problem, part);

function verdict(rule: Verdict['rule'], place: Place, problem: Problem, part?: Value): Verdict {
  const notes = [{ message: 'The variable is declared here', range: place.variable.range }];
  const sensitive = isSecret(place) || (part !== undefined && deepMarks(part).has(SENSITIVE));
  return { rule, problem: { ...problem, notes }, path: place.path, sensitive };
}
