import type { ResourceChange } from '../../engine/plan/changes.ts';
import type { ResourceValues } from '../../engine/plan/values.ts';
import { remember } from '../../support/memo.ts';
import { HIDDEN } from '../../support/secrets/secrets.ts';
import { fits } from './agreement.ts';

/** A resource's change. In a real plan, `before` is the object as it is now. */
export interface Step extends ResourceChange {
  readonly values?: ResourceValues;
  readonly before?: unknown;
}

/** What a real step does beyond these reviewed ones. */
type Compare = (candidates: readonly Step[], real: Step) => string[];

export const withoutDeposed = (address: string): string => address.replace(/ \(deposed object \w+\)$/, '');

/** A key's quotes may have been hidden along with it. */
const withoutKeys = (address: string): string => address.replace(/\[(?:"(?:[^"\\]|\\.)*"|[^\]]*)\]/g, '[]');

/** What is hidden stands for text within a key, and never for more of the address. */
export const fitsAddress = (seen: string, real: string): boolean =>
  fits(seen, real) && withoutKeys(seen) === withoutKeys(real);

/** Compares each real step with the reviewed ones that may be it. One whose key was hidden serves only once. */
export function stepMatcher(steps: readonly Step[], compare: Compare): (real: Step) => string[] {
  const byAddress = new Map<string, Step[]>();
  // The instances of a large sensitive map share one address.
  const hidden = new Map<string, Step[]>();
  for (const step of steps) {
    remember(byAddress, step.address, () => []).push(step);
    if (step.address.includes(HIDDEN))
      remember(hidden, `${step.action} ${step.address}`, () => []).push(step);
  }
  let hasSurprise = false;
  return (real) => {
    const named =
      byAddress.get(real.address) ??
      byAddress.get(withoutDeposed(real.address))?.filter((step) => step.action === 'replace');
    if (named) return compare(named, real);
    const isAlike = ([first]: readonly Step[]): number => Number(first?.action === real.action);
    const queues = [...hidden.values()]
      .filter(([first]) => first && fitsAddress(first.address, real.address))
      .sort((a, b) => isAlike(b) - isAlike(a));
    const covers = (seen: Step): boolean => compare([seen], real).length === 0;
    // Once the plan is refused anyway, it is not worth a search for each of thousands of steps.
    if (!hasSurprise && queues.some((queue) => takeFrom(queue, covers))) return [];
    hasSurprise ||= queues.length > 0;
    return compare(queues[0]?.splice(0, 1) ?? [], real);
  };
}

/** Both plans list their steps in one order, so those that are passed over go last. */
function takeFrom(queue: Step[], covers: (seen: Step) => boolean): boolean {
  const at = queue.findIndex(covers);
  if (at >= 0) queue.push(...queue.splice(0, at + 1).slice(0, -1));
  return at >= 0;
}
