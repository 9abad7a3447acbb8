/**
 * Reads YAML as Terragrunt does. No library serves: yaml takes 1.4 GB for 10 MB, and js-yaml refuses or misreads
 * indentation that Terragrunt accepts.
 */
import { lineAt } from '../../support/source.ts';
import { paced, spend } from '../eval/steps.ts';
import type { Value } from '../values/value.ts';
import { refuse } from './result.ts';
import { YamlCursor } from './yaml-cursor.ts';
import { NodeReader } from './yaml-nodes.ts';

const CONTROL_CHARACTER = /[^\t\n -\uffff]/;

export function fromYaml(source: string): Value {
  spend(source.length / 16);
  const at = new YamlCursor(source.replace(/^\ufeff/, '').replace(/\r\n?|\x85/g, '\n'));
  const control = at.text.search(CONTROL_CHARACTER);
  if (control >= 0)
    at.fail('It holds a control character. Write that as an escape, in double quotes.', control);
  return paced(
    () => at.position / at.text.length,
    () => readDocument(at),
  );
}

function readDocument(at: YamlCursor): Value {
  at.skipBlank();
  if (at.next === '') refuse('The YAML text is empty', 'Where that is fine, write try(yamldecode(...), {}).');
  const reader = new NodeReader(at, readDirectives(at));
  if (at.atMarker('---')) at.skip('---');
  const value = reader.block(-1, '---');
  for (at.skipBlank(); at.atMarker('...'); at.skipBlank()) at.skip('...');
  if (at.atMarker('---'))
    refuse(
      `A second YAML document starts at line ${lineAt(at.text, at.position)}`,
      'Split the text, and decode each document alone.',
    );
  if (at.next !== '')
    at.fail('More follows the end of the document. Check the indentation, and the colon after each key.');
  return value;
}

/** Gives the prefix that `%TAG` lines give each tag handle. */
function readDirectives(at: YamlCursor): Map<string, string> {
  const prefixes = new Map<string, string>();
  while (at.column === 0 && at.next === '%') {
    const [name, handle, prefix] = at.takeRestOfLine().split(/[ \t]+/);
    if (name === '%TAG' && handle && prefix) prefixes.set(handle, prefix);
    at.skipBlank();
    if (at.next !== '%' && !at.atMarker('---'))
      at.fail('A line that starts with % needs a --- line below it.');
  }
  return prefixes;
}
