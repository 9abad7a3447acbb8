import { Cache } from '../../support/cache.ts';
import { asFailure, Diagnostic } from '../../support/diagnostic.ts';
import { lineAt, type SourceFile } from '../../support/source.ts';
import { didYouMean } from '../../support/text/suggest.ts';
import { evaluatePart } from '../eval/evaluate.ts';
import { defineFunction } from '../eval/function.ts';
import { param } from '../eval/param.ts';
import type { Names } from '../eval/scope.ts';
import { spend, unrepeated } from '../eval/steps.ts';
import type { Expression } from '../syntax/ast.ts';
import { parseTemplate } from '../syntax/parser.ts';
import { isName } from '../syntax/token.ts';
import { references } from '../syntax/walk.ts';
import { SENSITIVE, withMarks } from '../values/marks.ts';
import { quote } from '../values/quote.ts';
import { ANY } from '../values/type.ts';
import type { Mapping, Value } from '../values/value.ts';
import { withoutBom } from './bytes.ts';
import { resolveFile } from './files.ts';
import type { Builtins, FunctionHost } from './host.ts';
import { occurrences, refuse } from './result.ts';

const TEMPLATES = new Cache<Expression>('command');

function render(host: FunctionHost, template: Expression, { entries, marks }: Mapping): Value {
  for (const name of entries.keys()) {
    if (!isName(name)) {
      refuse(
        `${quote(name)} cannot name a template variable`,
        'Start with a letter, and use only letters, digits, _ and -.',
      );
    }
  }
  // As in Terragrunt, even a branch that is not taken needs its variables.
  const missing = references(template).find(({ root }) => !entries.has(root));
  if (missing) {
    throw new Diagnostic({
      summary: `The template uses "${missing.root}", which the call does not give`,
      fix:
        (marks?.has(SENSITIVE) ? undefined : didYouMean(missing.root, entries.keys())) ??
        `Add ${missing.root} to its second argument.`,
      range: missing.range,
    });
  }
  const variables: Names<Value> = {
    keys: () => entries.keys(),
    // Marked one by one, so that an error inside the template hides them too.
    get(name) {
      const value = entries.get(name);
      return value && withMarks(value, marks);
    },
  };
  return evaluatePart(template, { variables, functions: host.functions, secrets: host.secrets });
}

function parse(source: SourceFile): Expression {
  spend(source.text.length / 8 + 30 * (occurrences(source.text, '${') + occurrences(source.text, '%{')));
  return parseTemplate(source);
}

function renderFile(host: FunctionHost, file: string, variables: Mapping): Value {
  const text = host.readText(file);
  const template = host.caches.get(TEMPLATES, `${file}\0${text}`, () =>
    unrepeated(() => parse({ path: file, text: withoutBom(text) })),
  );
  return render(host, template, variables);
}

/** The text is in no file and may be a secret, so a failure within it is reported at the call. */
function renderText(host: FunctionHost, text: string, variables: Mapping): Value {
  const source = { path: '<template>', text };
  try {
    return render(host, parse(source), variables);
  } catch (error) {
    const { range, summary, detail, fix, unsupported } = asFailure(error).problem;
    if (range?.file !== source) throw error;
    // Only the innermost of nested templates names its line. Notes are dropped: they would quote the text.
    const line = / \(template line \d+\)$/.test(summary)
      ? ''
      : ` (template line ${lineAt(text, range.start)})`;
    throw new Diagnostic({ summary: summary + line, detail, fix, unsupported });
  }
}

export const TEMPLATE_FUNCTIONS: Builtins = {
  templatefile: (host) =>
    defineFunction({
      params: [param.string('path'), param.mapping('variables', { reach: 'surface' })],
      returns: ANY,
      run: (file, variables) => renderFile(host, resolveFile(host, file), variables),
    }),
  templatestring: (host) =>
    defineFunction({
      params: [param.string('template'), param.mapping('variables')],
      returns: ANY,
      run: (text, variables) => renderText(host, text, variables),
    }),
};
