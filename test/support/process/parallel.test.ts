import { setImmediate } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { inParallel } from '../../../src/support/process/parallel.ts';

function start(items, concurrency) {
  const running = new Map();
  const action = (item) => new Promise((resolve, reject) => running.set(item, { resolve, reject }));
  return { running, all: inParallel(items, concurrency, action) };
}

test('gives results in the order of the items', async () => {
  const { running, all } = start(['dev', 'prod'], 2);
  running.get('prod').resolve('second');
  await setImmediate();
  running.get('dev').resolve('first');
  expect(await all).toEqual(['first', 'second']);
});

test('starts nothing after a failure, waits for the rest, and throws that of the earliest item', async () => {
  const { running, all } = start(['dev', 'prod', 'staging'], 2);
  running.get('prod').reject(new Error('prod failed'));
  await setImmediate();
  running.get('dev').reject(new Error('dev failed'));
  await expect(all).rejects.toThrow('dev failed');
  expect([...running.keys()]).toEqual(['dev', 'prod']);
});
