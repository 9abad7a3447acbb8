import type { UnitSummary } from '../summary/summary.ts';

/** The error, if there is one, and the plan. Where the engine printed none for people, a list stands in. */
export function detailsOf({ error, plan }: UnitSummary): SignedLine[] {
  const listed = [
    ...(plan?.resources ?? []).map(
      ({ action, also = [], address }) => `${[action, ...also].join(' and ')} ${address}`,
    ),
    ...(plan?.invocations ?? []).map((address) => `invoke ${address}`),
  ].join('\n');
  const failure = error
    ? [`Error: ${error.summary}`, error.place, error.detail, error.fix && `Fix: ${error.fix}`]
    : [];
  const lines = failure.flatMap((part) => (part ? `${part}\n`.split('\n') : [])).map((text) => ({ text }));
  const planned = plan?.text || listed;
  return planned ? [...lines, ...signedLines(planned)] : lines.slice(0, -1);
}

interface SignedLine {
  readonly text: string;
  /** What the plan does to the line. A replacement counts as a removal. */
  readonly sign?: '+' | '-' | '~';
}

/** In a heredoc only one column holds signs. A dash further right is the user's text, such as a list in YAML. */
function signedLines(plan: string): SignedLine[] {
  let heredoc: number | undefined;
  return plan.split('\n').map((text) => {
    const indent = text.search(/\S/);
    const mark = /^\s*([-+~]|-\/\+|\+\/-) /.exec(text)?.[1];
    if (heredoc !== undefined && indent >= 0 && indent < heredoc) heredoc = undefined;
    const isSign = mark !== undefined && (heredoc ?? indent) === indent;
    if (heredoc === undefined && text.endsWith('<<-EOT')) heredoc = indent + (isSign ? 4 : 2);
    return { text, sign: !isSign ? undefined : mark === '+' || mark === '~' ? mark : '-' };
  });
}
