import { isVague, snake } from './names.ts';

type Trail = readonly string[];

const CLOUD = '(?:aws|awslogs|gcp|google|azure|arm)';
const PLACE = '(?:env|environment|stage|region|location|account|project)(?:_name|_id)?';
const THE_PLACE = new RegExp(`^(?:${CLOUD}_)?${PLACE}$`);
const ANOTHER_PLACE = /_(region|location|account|project)(_name|_id)?$/;
/** An address range, an ARN, a URL, a host name, a mail address or a generated ID. No two agree by chance. */
const IDENTIFIER = /^\d+(\.\d+){3}|^arn:|:\/\/|\w@\w|\.(com|net|org|io|dev|internal|local)\.?$|[\da-f]{8}/;
const NAMES_A_THING = /(^|_)(name|prefix|id|identifier|domain|bucket|cluster|namespace)$/;

const keyOf = (trail: Trail): string => snake(trail.at(-1)?.replace(/^local\./, ''));

/** `aws_region` is where the environment is. `backup_region` is some other place, even while the two agree. */
export const namesThePlace = (variable: string): boolean => THE_PLACE.test(variable.toLowerCase());

export const asksForAnotherPlace = (trail: Trail): boolean =>
  ANOTHER_PLACE.test(keyOf(trail)) && !namesThePlace(keyOf(trail));

/**
 * Whether two places that hold the same values are one setting. Sizes, tiers and switches agree by chance all the
 * time, and a variable too many does less harm than one that resizes the database along with the worker.
 * `texts` holds the strings among the values.
 */
export function areRelated(a: Trail, b: Trail, texts: readonly string[]): boolean {
  if (texts.length > 0 && texts.every((text) => IDENTIFIER.test(text))) return true;
  if (a.join() === b.join()) return true;
  if (texts.length > 0 && [a, b].every((trail) => NAMES_A_THING.test(keyOf(trail)))) return true;
  if (keyOf(a) !== keyOf(b)) return false;
  if ([a, b].every((trail) => /tags$|labels$/.test(trail.at(-2) ?? ''))) return true;
  // Within one block, these are siblings such as east.size and west.size.
  if (a[0] === b[0] || isVague(keyOf(a))) return false;
  const [[label, kind = ''] = [], [otherLabel, otherKind] = []] = [a, b].map(([address = '']) =>
    address.split('.').reverse(),
  );
  if (kind !== otherKind) return label === otherLabel && !/^(this|main|default)$/.test(label ?? '');
  return !/^(module|local|terraform_data)$/.test(kind) && a.slice(1).join() === b.slice(1).join();
}
