import { clusters, MAY_JOIN } from '../../support/text/clusters.ts';
import { paced, spend } from '../eval/steps.ts';

/** What a reader takes for one character each, in a form that can be counted and sliced. */
export function graphemes(text: string): string | string[] {
  if (!MAY_JOIN.test(text)) return text;
  const found: string[] = [];
  let taken = 0;
  paced(
    () => taken / text.length,
    () => {
      for (const cluster of clusters(text, spend)) {
        found.push(cluster);
        taken += cluster.length;
      }
    },
  );
  return found;
}

export function sliceGraphemes(text: string, start: number, length?: number): string {
  if (start >= 0 && length !== undefined && MAY_JOIN.test(text)) {
    const taken: string[] = [];
    for (const cluster of clusters(text, spend)) if (taken.push(cluster) >= start + length) break;
    return taken.slice(start, start + length).join('');
  }
  const part = graphemes(text).slice(start).slice(0, length);
  return typeof part === 'string' ? part : part.join('');
}
