import { Diagnostic } from '../../support/diagnostic.ts';
import { defineFunction } from '../eval/function.ts';
import { checkSize } from '../eval/limits.ts';
import { param } from '../eval/param.ts';
import type { HclFunction } from '../eval/scope.ts';
import { STRING } from '../values/type.ts';
import { listValue, type ListValue, stringValue } from '../values/value.ts';

/** Far above real use, and small enough to refuse before memory runs out. */
export const MAX_ITEMS = 1_000_000;

export function refuse(summary: string, fix?: string): never {
  throw new Diagnostic({ summary, fix });
}

/** Refuses what is valid, but past a limit that Terragrunt does not have. */
export function pastLimit(summary: string): never {
  throw new Diagnostic({ summary, unsupported: 'limit' });
}

export const stringList = (texts: readonly string[]): ListValue => listValue(STRING, texts.map(stringValue));

/** A function from the named strings to a string. */
export function textFunction(names: readonly string[], run: (...texts: string[]) => string): HclFunction {
  return defineFunction<string[]>({
    params: names.map(param.string),
    returns: STRING,
    run: (...args) => stringValue(run(...(args.slice(0, -1) as string[]))),
  });
}

export function occurrences(text: string, part: string): number {
  if (!part) return text.length + 1;
  let count = 0;
  for (let at = text.indexOf(part); at >= 0; at = text.indexOf(part, at + part.length)) count++;
  return count;
}

export function joinWithinLimit(parts: readonly string[], separator: string): string {
  checkSize(parts.reduce((size, part) => size + part.length, separator.length * (parts.length - 1)));
  return parts.join(separator);
}

export function checkWidth(width: number): number {
  if (width > MAX_ITEMS) pastLimit(`A width must be from 0 to ${MAX_ITEMS}`);
  if (width < 0) refuse(`A width must be from 0 to ${MAX_ITEMS}, and ${width} is not`);
  return width;
}
