import { isKey, stepsOf } from '../../module/address.ts';

/** What a `moved` block that the migration writes says. */
export interface Move {
  readonly from: string;
  readonly to: string;
}

export const movedBlock = ({ from, to }: Move): string => `moved {\nfrom = ${from}\nto = ${to}\n}`;

/** The moves that lead back. */
export const reversed = (moves: readonly Move[]): Move[] =>
  moves.map(({ from, to }) => ({ from: to, to: from })).reverse();

/** Where an object is after the moves, taken in order. A move of a call or a resource takes all that is in it. */
export function addressAfter(moves: readonly Move[], address: string): string {
  return moves.reduce((at, { from, to }) => {
    const [steps, start] = [stepsOf(at), stepsOf(from)];
    if (!start.every((step, index) => step === steps[index])) return at;
    // A move to one instance is about the instance that has no key.
    if (isKey(stepsOf(to).at(-1)) && isKey(steps[start.length])) return at;
    return to + at.slice(from.length);
  }, address);
}
