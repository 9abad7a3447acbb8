import { withoutFrame } from '../../engine/errors.ts';
import { asFailure, Diagnostic, type Problem } from '../../support/diagnostic.ts';
import { concealer } from '../../support/secrets/secrets.ts';

export interface Ended {
  readonly exitCode: number;
  /** The end of standard error, without colours. */
  readonly stderr: string;
  /** There was more before that. */
  readonly stderrIsCut?: boolean;
  /** The same of standard output, unless that went straight to a terminal. It may hold secrets. */
  readonly stdout: string;
}

/** An engine or a hook ran and failed. */
export class ProcessFailure extends Diagnostic {
  constructor(
    problem: Problem,
    readonly ended: Ended,
    /** The child has told the user itself, and there is nothing to add. */
    readonly selfExplanatory = false,
  ) {
    super(problem);
  }
}

/** The engine has changed things, and its backend does not know. No rule may retry or ignore that. */
export class UnsavedState extends ProcessFailure {}

/** A no of our own, which no rule for retrying or ignoring errors may undo. */
export class Refusal extends Diagnostic {}

/** A unit cannot be planned with its dependencies' planned outputs. The summary is the reason, as a clause. */
export class TooEarly extends Refusal {}

/** The same, because of this one input. */
export class InputTooEarly extends TooEarly {
  constructor(
    problem: Problem,
    readonly input: string,
  ) {
    super(problem);
  }
}

export function throwAsRefusal(error: unknown): never {
  throw new Refusal(asFailure(error).problem);
}

const MAX_DETAIL_LINES = 40;
const FIRST_PARAGRAPH_OR_LINE = /^[^]*?\n\n|^.*/;

/** What a child said about its failure, without the frame that engines draw around it. */
export function failureDetail({ stderr, stderrIsCut }: Ended, secrets: Iterable<string>): string | undefined {
  const text = withoutFrame(stderr).trimEnd();
  // Part of a secret cannot be recognised. So they are hidden before our cut, and what an earlier one split is dropped.
  const lines = concealer(secrets)(stderrIsCut ? text.replace(FIRST_PARAGRAPH_OR_LINE, '') : text)
    .replace(/\n{3,}/g, '\n\n')
    .trim()
    .split('\n');
  const omitted = lines.length - MAX_DETAIL_LINES;
  const shown = [...lines.slice(0, MAX_DETAIL_LINES), ...(omitted > 0 ? [`(${omitted} more lines)`] : [])];
  return shown.join('\n') || undefined;
}
