import type { Span } from '../../support/secrets/string-search.ts';

/** Stands for a character that the module's code or the engine has put there, and no value. */
const CODE = '\0';

const ATTRIBUTE = /^\s*(?:[-+~] )?[\w-]+ += /;
const HEADING = /^(?:.{3} (?:resource|data) ".*\{|\s*(?:[-+~] )?[\w-]+ \{|Plan: .*|Changes to Outputs:)$/;
const COMMENT = /^\s*# /;
const REMARK =
  /\((?:known after apply|sensitive value)\)|# forces replacement$|# \(\d+ unchanged \w+ hidden\)$/g;

/** Where a line's text starts, after any sign. */
export const indentOf = (line: string): number => /^\s*(?:[-+~] )?/.exec(line)?.[0].length ?? 0;

const masked = (text: string): string => CODE.repeat(text.length);

/**
 * A plan's lines with their code masked: addresses but for their keys, and the names of attributes, blocks and
 * outputs. So the key `password` of a sensitive map is hidden in a value, and not as an attribute's name.
 */
export function codeOf(lines: readonly string[]): string[] {
  /** That of the latest attribute. The lines of its value are indented further. */
  let depth = Infinity;
  return lines.map((line) => {
    const rest = line.replace(REMARK, masked);
    if (line === '' || indentOf(line) > depth) return rest;
    depth = ATTRIBUTE.test(line) ? indentOf(line) : Infinity;
    if (HEADING.test(line)) return masked(line);
    if (!COMMENT.test(line)) return rest.replace(ATTRIBUTE, masked);
    return line.replace(/("(?:[^"\\]|\\.)*"?)|[^"]+/g, (part, quoted?: string) => quoted ?? masked(part));
  });
}

export const isCodeIn =
  (code: string) =>
  ({ start, end }: Span): boolean =>
    code.slice(start, end) === CODE.repeat(end - start);
