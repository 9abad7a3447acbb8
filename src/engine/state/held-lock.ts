import type { Problem } from '../../support/diagnostic.ts';
import { suggestedUnitCommand, type UnitPlace } from '../../support/shell/suggested-command.ts';

/** Anyone who can write a lock chooses its ID, which must not pass for a flag in a command that we suggest. */
export const isLockId = (id: string | null | undefined): id is string => /^\w[\w./-]*$/.test(id ?? '');

/** Who holds a state's lock and how to free it, if that is what an engine's error is about. */
export function heldLockProblem(stderr: string, unit: UnitPlace): Problem | undefined {
  const info = stderr.split('Lock Info:')[1];
  const field = (name: string): string => new RegExp(`${name}: +(.*)`).exec(info ?? '')?.[1]?.trim() ?? '';
  const id = /already locked:[\s│]+ID=(\S+)/.exec(stderr)?.[1] ?? field('ID');
  if (!/Error (acquiring the state lock|loading state)/.test(stderr) || !isLockId(id)) return undefined;
  // On the http backend, Terraform 1.11 describes the lock that it asked for, and not the one that is held.
  const describesHolder = id === field('ID');
  const operation = field('Operation').replace('OperationType', '').toLowerCase();
  return {
    summary: `The state is locked by ${(describesHolder && field('Who')) || 'another run'}`,
    detail: describesHolder
      ? `The lock was taken${operation && ` for ${operation}`} at ${field('Created')}.`
      : `The engine does not say who holds the lock ${id}. The "Lock Info" that it prints is its own.`,
    // The operating system holds a local state's lock, and frees it with the process.
    fix: /resource temporarily unavailable/.test(stderr)
      ? 'Wait for that run to end, or pass -lock-timeout=5m. The lock ends with its process.'
      : `Wait for that run to end. If you are sure that it has died, free the lock:\n\n  ${suggestedUnitCommand(['force-unlock', id], unit)}`,
  };
}
