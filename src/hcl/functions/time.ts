import { defineFunction } from '../eval/function.ts';
import { param } from '../eval/param.ts';
import { spend } from '../eval/steps.ts';
import { Exact, numberValue } from '../values/number.ts';
import { quote } from '../values/quote.ts';
import { NUMBER, STRING } from '../values/type.ts';
import { stringValue } from '../values/value.ts';
import type { Builtins } from './host.ts';
import { refuse, textFunction } from './result.ts';
import { type Moment, padded, parseTimestamp, timestampText, wallClock, zoneText } from './timestamp.ts';

const MONTHS = 'January February March April May June July August September October November December'.split(
  ' ',
);
const DAYS = 'Sunday Monday Tuesday Wednesday Thursday Friday Saturday'.split(' ');
const NANOSECONDS = new Map(
  Object.entries({ ns: 1, us: 1e3, '\xb5s': 1e3, '\u03bcs': 1e3, ms: 1e6, s: 1e9, m: 6e10, h: 3.6e12 }),
);

function momentOf(text: string): Moment {
  spend(50);
  return (
    parseTimestamp(text) ??
    refuse(`${quote(text)} is not an RFC 3339 timestamp`, 'Write it like 2024-01-31T09:30:00Z.')
  );
}

function durationOf(text: string): bigint {
  const invalid = (): never =>
    refuse(`${quote(text)} is not a duration`, 'Write it like 1h30m. The units are h, m, s, ms, us and ns.');
  const unsigned = text.replace(/^[+-]/, '');
  if (unsigned === '0') return 0n;
  let total = 0n;
  const rest = unsigned.replace(/(\d+\.?\d*|\.\d+)([^\d.]*)/gy, (_, amount: string, unit: string) => {
    total += BigInt(
      new Exact(amount)
        .times(NANOSECONDS.get(unit) ?? invalid())
        .floor()
        .toFixed(),
    );
    return '';
  });
  if (rest || !unsigned) invalid();
  if (total >= 2n ** 63n) refuse('A duration may be at most 292 years');
  return text.startsWith('-') ? -total : total;
}

/** For each letter, what it gives when written once, twice and so on. */
function dateFields(moment: Moment): Record<string, readonly (string | undefined)[]> {
  const date = wallClock(moment);
  const number = (value: number): string[] => [String(value), padded(value)];
  const name = (full = ''): string[] => [full.slice(0, 3), full];
  const [year, hour, utc] = [date.getUTCFullYear(), date.getUTCHours(), moment.offsetMinutes === 0];
  const [zone, compactZone] = [zoneText(moment, ':'), zoneText(moment, '')];
  return {
    Y: [undefined, padded(year % 100), undefined, padded(year, 4)],
    M: [...number(date.getUTCMonth() + 1), ...name(MONTHS[date.getUTCMonth()])],
    D: number(date.getUTCDate()),
    E: [undefined, undefined, ...name(DAYS[date.getUTCDay()])],
    h: number(hour),
    H: number(hour % 12 || 12),
    A: [undefined, hour < 12 ? 'AM' : 'PM'],
    a: [undefined, hour < 12 ? 'am' : 'pm'],
    m: number(date.getUTCMinutes()),
    s: number(date.getUTCSeconds()),
    Z: [utc ? 'Z' : zone, undefined, utc ? 'UTC' : compactZone, compactZone, zone],
  };
}

function formatDate(format: string, timestamp: string): string {
  const fields = dateFields(momentOf(timestamp));
  return format.replace(/''|'(?:[^']|'')*'|'|([A-Za-z])\1*/g, (token, letter: string | undefined) => {
    if (token === "'") refuse('The date format opens a quote and does not close it');
    if (!letter) return token === "''" ? "'" : token.slice(1, -1).replaceAll("''", "'");
    return (
      fields[letter]?.[token.length - 1] ??
      refuse(
        `${token} is not a date field`,
        "Put letters that stand for themselves in single quotes, as in 'T'.",
      )
    );
  });
}

export const TIME_FUNCTIONS: Builtins = {
  timestamp: () =>
    defineFunction({
      params: [],
      returns: STRING,
      impure: true,
      run: () => stringValue(new Date().toISOString().replace(/\.\d+/, '')),
    }),
  formatdate: () => textFunction(['format', 'timestamp'], formatDate),
  timeadd: () =>
    textFunction(['timestamp', 'duration'], (timestamp, duration) => {
      const moment = momentOf(timestamp);
      return timestampText({ ...moment, nanoseconds: moment.nanoseconds + durationOf(duration) });
    }),
  timecmp: () =>
    defineFunction({
      params: [param.string('timestamp'), param.string('timestamp')],
      returns: NUMBER,
      run: (a, b) => numberValue(Math.sign(Number(momentOf(a).nanoseconds - momentOf(b).nanoseconds))),
    }),
};
