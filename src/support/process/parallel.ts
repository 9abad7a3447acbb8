import PQueue from 'p-queue';

/**
 * After a failure it starts no more, and waits for the rest, so that cleaning up meets no running engine. It
 * throws the failure of the earliest item, so the message does not depend on which engine was quicker.
 */
export async function inParallel<T, R>(
  items: readonly T[],
  concurrency: number,
  action: (item: T) => Promise<R>,
): Promise<R[]> {
  const queue = new PQueue({ concurrency });
  queue.on('error', () => queue.clear());
  const outcomes = items.map((item) => queue.add(() => action(item)));
  // A failure must have a handler while the rest are waited for.
  void Promise.allSettled(outcomes);
  await queue.onIdle();
  const results = [];
  for (const outcome of outcomes) results.push(await outcome);
  return results;
}
