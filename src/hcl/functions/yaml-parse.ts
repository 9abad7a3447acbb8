/** js-yaml reads the syntax. The yaml package, which we use elsewhere, takes ten times the time and memory. */
import { loadAll, Schema, Type, YAMLException, type State } from 'js-yaml';
import { Diagnostic } from '../../support/diagnostic.ts';
import { lineAt } from '../../support/source.ts';
import { spend } from '../eval/steps.ts';
import { MAX_DATA_DEPTH } from '../values/json.ts';
import { pastLimit, refuse } from './result.ts';

/** Lets every tag through and resolves nothing, so each scalar stays text. */
const AS_WRITTEN = new Schema({
  explicit: (['scalar', 'sequence', 'mapping'] as const).map((kind) => new Type('', { kind, multi: true })),
});

const BLANK = /(?:\s|#.*)*/y;
const BEFORE_DOCUMENT = /(?:\s|#.*|%.*)*(?:---(?=\s)(?:\s|#.*)*)?/y;
const BLANK_OR_PROPERTIES = /(?:\s|#.*|[&!]\S*)*/y;

function skip(pattern: RegExp, text: string, from: number): number {
  pattern.lastIndex = from;
  return from + (pattern.exec(text)?.[0].length ?? 0);
}

/** Where the content of a node begins, after any comment, anchor and tag. */
export const contentStart = (text: string, start: number): number => skip(BLANK_OR_PROPERTIES, text, start);

const EMPTY_ITEM = /^ *(?:[-?:] +)*-(?=(?:[ \t]+(?:#.*)?)?\n(?:[ \t]*(?:#.*)?\n)*( *)-)/gm;

/** Spells out what js-yaml would read otherwise than Terragrunt does. */
export const unambiguous = (text: string): string => withEmptyItems(withTopBlockIndent(withMarker(text)));

/** js-yaml takes any first word that starts with `---` for a marker. */
function withMarker(text: string): string {
  const first = skip(BLANK, text, 0);
  const isWord = /^---\S/.test(text.slice(first, first + 4)) && text[first - 1] !== ' ';
  return isWord ? `---\n${text}` : text;
}

/** In a document that is one block, such as `|2`, js-yaml counts the indentation from the column before the line's. */
function withTopBlockIndent(text: string): string {
  const node = skip(BEFORE_DOCUMENT, text, 0);
  const start = contentStart(text, node);
  const [header] = /^[|>][+-]?[1-9]/.exec(text.slice(start, start + 3)) ?? [];
  if (!header) return text;
  const end = start + header.length;
  const lineIndent = text.slice(text.lastIndexOf('\n', node) + 1, node + 1).search(/[^ ]/);
  const indent = Number(header.at(-1)) + 1 - lineIndent;
  if (indent >= 1 && indent <= 9) return `${text.slice(0, end - 1)}${indent}${text.slice(end)}`;
  throw new Diagnostic({
    summary: `Cannot read a YAML document that starts with ${header} in this column`,
    fix: 'Put the header in the first column, and indent the text by at most 8 spaces.',
    unsupported: 'feature',
  });
}

/** Where an inner list ends in an empty item, js-yaml adds the outer list's next item to the inner one. */
function withEmptyItems(text: string): string {
  const ends = [...text.matchAll(EMPTY_ITEM)]
    .filter(([item, nextIndent = '']) => nextIndent.length < item.length - 1)
    .map(({ 0: item, index }) => index + item.length);
  if (ends.length === 0) return text;
  // Such a line may also be part of a string. A trial shows where the null is read as one.
  const nulls = new Set<number>();
  const trial = withNulls(text, ends);
  parseYaml(trial, ({ result, position }) => {
    spend(3);
    if (result === '~') nulls.add(trial.lastIndexOf('~', position - 1) + 1);
    return result;
  });
  return withNulls(
    text,
    ends.filter((end, index) => nulls.has(end + 2 * (index + 1))),
  );
}

const withNulls = (text: string, places: readonly number[]): string =>
  [0, ...places].map((start, index) => text.slice(start, places[index])).join(' ~');

/** Reads the text's one document. `build` makes each node from what it has made of that node's parts. */
export function parseYaml<Node>(text: string, build: (state: State, start: number) => Node): Node {
  const starts: number[] = [];
  let hasDocument = false;
  const listener = (event: 'open' | 'close', state: State): void => {
    if (event === 'open') {
      if (starts.length === 0 && hasDocument) refuseSecond(text, state.position);
      // The innermost scalar is opened twice: as a value, and as the key that it might have been.
      if (starts.push(state.position) > MAX_DATA_DEPTH + 2)
        pastLimit(`The YAML text nests more than ${MAX_DATA_DEPTH} levels deep`);
      hasDocument = true;
      return;
    }
    state.result = build(state, starts.pop() ?? 0);
    if (state.anchor !== null) state.anchorMap[state.anchor] = state.result;
  };
  if (skip(BLANK, text, 0) === text.length)
    refuse('The YAML text is empty', 'Where that is fine, write try(yamldecode(...), {}).');
  try {
    return loadAll(text, { schema: AS_WRITTEN, json: true, maxDepth: Infinity, listener })[0] as Node;
  } catch (error) {
    if (!(error instanceof YAMLException)) throw error;
    throw new Diagnostic({
      summary: `The text is not valid YAML at line ${lineAt(text, Math.min(error.mark.position, text.length - 1))}`,
      detail: `${error.reason.replace(/^./, (first) => first.toUpperCase())}.`,
    });
  }
}

function refuseSecond(text: string, content: number): never {
  const marker = text.lastIndexOf('\n---', content);
  return refuse(
    `A second YAML document starts at line ${lineAt(text, marker < 0 ? content : marker + 1)}`,
    'Split the text, and decode each document alone.',
  );
}
