import { lstatSync } from 'node:fs';
import path from 'node:path';
import { parseHcl } from '../../hcl/syntax/parser.ts';
import { references } from '../../hcl/syntax/walk.ts';
import { toHcl } from '../../hcl/syntax/write.ts';
import { mapEntries } from '../../hcl/values/value.ts';
import { automaticVarFiles, evaluateConstant, readVariables } from '../../module/tfvars.ts';
import { Diagnostic } from '../../support/diagnostic.ts';
import { isFile, readBytes, readSource } from '../../support/fs/files.ts';
import { escapeRegExp } from '../../support/text/regexp.ts';
import { type SourceFile, textOf } from '../../support/source.ts';
import type { EnvCopy, Input, KnownInput, VarsFile } from '../model/env-copy.ts';
import { type BodyMember, membersOf } from '../model/items.ts';
import { keyCode, withUnixLines } from '../model/syntax.ts';

/** Inputs are weaker than any file, so once one file has to stay, so do all that beat it. */
export function readTfvars(
  dir: string,
  names: readonly string[],
  mustStay: (file: string) => boolean,
): VarsFile[] {
  let kept = false;
  return automaticVarFiles(names).map((name) => {
    const file = path.join(dir, name);
    kept ||= mustStay(file) || lstatSync(file).isSymbolicLink();
    return { name, kept, inputs: inputsIn(readSource(file)) };
  });
}

/** What the files of a run set, weakest first. A `--var-file` beats the files that the engine loads by itself. */
export const loadedInputs = ({ tfvars, varFiles }: EnvCopy): [string, KnownInput][] => [
  ...tfvars.flatMap(({ inputs }) => [...inputs]),
  ...varFiles.flatMap((file) => [...inputsIn(readSource(file))]),
];

/** Tells whether a file that remains may set a variable: also one that only -var-file loads, or a sample of a colleague's. */
export function settingsInFiles({ dir, files, varFiles }: EnvCopy): (name: string) => boolean {
  const own = files.filter((each) => /\.tfvars(\.[^/]*)?$/.test(each)).map((each) => path.join(dir, each));
  const texts = [...own, ...varFiles].filter(isFile).map((file) => readBytes(file).toString());
  return (name) => {
    const setting = new RegExp(`(?<![\\w-])${escapeRegExp(name)}"?\\s*[=:]`);
    return texts.some((text) => setting.test(text));
  };
}

export function inputsIn(source: SourceFile): VarsFile['inputs'] {
  if (source.path.endsWith('.json'))
    return mapEntries(readVariables(source.path, source), (value) => ({ value, code: toHcl(value) }));
  const file = withUnixLines(source);
  const inputs = new Map<string, KnownInput>();
  for (const { node, range } of membersOf(parseHcl(file), 0)) {
    if ('body' in node)
      throw new Diagnostic({ summary: 'A tfvars file cannot hold blocks', range: node.range });
    const [reference] = references(node.expression);
    if (reference)
      throw new Diagnostic({
        summary: 'A tfvars file cannot refer to other values',
        range: reference.range,
        fix: 'Write the value itself, with quotes around text.',
      });
    const [value, code] = [evaluateConstant(node.expression), textOf(node.expression.range)];
    inputs.set(node.name, { value, code, ...commentsAround({ node, range }) });
  }
  return inputs;
}

export function commentsAround({
  node,
  range: { file, start, end },
}: BodyMember): Pick<Input, 'lead' | 'trail'> {
  return {
    lead: file.text.slice(start, node.range.start).trimStart(),
    trail: file.text.slice(node.range.end, end).trimEnd(),
  };
}

export const inputLine = ([name, { code, lead = '', trail = '' }]: readonly [string, Input]): string =>
  `${lead}${keyCode(name)} = ${code}${trail}`;
