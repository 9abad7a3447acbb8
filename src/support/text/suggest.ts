import { distance } from 'fastest-levenshtein';
import { remember } from '../memo.ts';

/** The candidate that `name` is most likely a misspelling of, if any is close. */
export function closestName(name: string, candidates: Iterable<string>): string | undefined {
  let best: string | undefined;
  let bestDistance = name.length < 3 ? 2 : 3;
  for (const candidate of candidates) {
    if (Math.abs(name.length - candidate.length) > 2) continue;
    const counted = distance(name.toLowerCase(), candidate.toLowerCase());
    // Two swapped letters are one slip.
    const edits = counted === 2 && letters(name) === letters(candidate) ? 1 : counted;
    if (edits < bestDistance && edits < Math.max(name.length, candidate.length)) {
      best = candidate;
      bestDistance = edits;
    }
  }
  return best;
}

export function didYouMean(name: string, candidates: Iterable<string>): string | undefined {
  const match = closestName(name, candidates);
  return match === undefined ? undefined : `Did you mean "${match}"?`;
}

const MOST_COMPARED = 200;

/**
 * Narrows the candidates for each of many names, so that the cost is their sum and not their product.
 * Of a long list it keeps those that are one slip away: both names are the same once each drops a letter at most.
 */
export function shortlister(candidates: readonly string[]): (name: string) => readonly string[] {
  if (candidates.length <= MOST_COMPARED) return () => candidates;
  let index: Map<string, string[]> | undefined;
  return (name) => {
    if (!index) {
      index = new Map();
      for (const candidate of candidates)
        for (const form of shortenings(candidate)) remember(index, form, () => []).push(candidate);
    }
    return shortenings(name).flatMap((form) => index?.get(form)?.slice(0, MOST_COMPARED) ?? []);
  };
}

function shortenings(name: string): string[] {
  const lower = name.toLowerCase();
  return [
    lower,
    ...Array.from(lower.slice(0, MOST_COMPARED), (_, at) => lower.slice(0, at) + lower.slice(at + 1)),
  ];
}

const letters = (text: string): string => [...text].sort().join('');
