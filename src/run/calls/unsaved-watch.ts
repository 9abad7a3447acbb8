import path from 'node:path';
import type { Problem } from '../../support/diagnostic.ts';
import type { Environment } from '../../support/environment.ts';
import { statOf } from '../../support/fs/files.ts';
import type { Log } from '../../support/log.ts';
import {
  fromFolder,
  fromShell,
  shellCommand,
  suggestedUnitCommand,
  type UnitPlace,
} from '../../support/shell/suggested-command.ts';
import { selectedWorkspace } from '../../workdir/init-record.ts';
import type { Location } from '../../workdir/location.ts';
import { destinationOf, noteDestination } from '../../workdir/states/destination.ts';
import {
  keepUnsavedState,
  rescueUnsavedState,
  type Reserve,
  reserveMarker,
  UNSAVED_FILE,
} from '../../workdir/states/unsaved.ts';

/** The command that puts an unsaved state in its place. `named` is the file of `-state`, which `state push` cannot reach. */
export function restoringCommand(
  file: string,
  unit: UnitPlace,
  { named, workspace, force }: { named?: string; workspace?: string; force?: boolean },
): string {
  if (named) return shellCommand('cp', fromShell(file), fromShell(named));
  const words = ['state', 'push', ...(force ? ['-force'] : []), fromFolder(unit.unitDir, file)];
  return suggestedUnitCommand(words, { ...unit, workspace });
}

/** Returns the file that now holds a unit's unsaved state. With no room anywhere, standard error has it. */
export function keepOrPrintState(unitDir: string, text: string): string | undefined {
  const kept = keepUnsavedState({ unitDir }, text);
  // Not an event, which would carry its secrets into reports.
  if (!kept) process.stderr.write(`\nThe unsaved state of ${fromShell(unitDir)}:\n${text}\n`);
  return kept;
}

/** Watches one call of an engine for a state that it cannot save, and keeps that state. */
export class UnsavedWatch {
  readonly #reserve: Reserve;
  readonly #writtenBefore: number | undefined;
  #printed: { readonly kept: string | undefined } | undefined;

  constructor(
    private readonly location: Location,
    private readonly named: string | undefined,
    private readonly env: Environment,
    private readonly log: Log,
  ) {
    this.#reserve = reserveMarker(location);
    this.#writtenBefore = this.#writtenAt();
  }

  /** Acts at once, as we may not live to see the engine end. */
  readonly onState = (text: string): void => {
    const kept = keepOrPrintState(this.location.unitDir, text);
    this.#printed = { kept };
    this.#reserve.mark();
    if (kept) this.log('warn', `The engine could write its state to no file. It is kept in ${kept}`);
  };

  /** Call it once the engine has ended, in whatever way. Undefined if no state was left unsaved. */
  end(): Problem | undefined {
    const isUnsaved = this.#printed ?? (this.#writtenAt() ?? this.#writtenBefore) !== this.#writtenBefore;
    const written = isUnsaved ? rescueUnsavedState(this.location) : undefined;
    if (isUnsaved) this.#reserve.mark();
    this.#reserve.release();
    if (!isUnsaved) return undefined;
    const kept = this.#printed ? this.#printed.kept : written;
    const { unitDir, workdir: cwd } = this.location;
    if (kept) noteDestination(kept, destinationOf(unitDir, { cwd, env: this.env }));
    return this.#problem(kept);
  }

  #problem(kept: string | undefined): Problem {
    const { unitDir, workdir } = this.location;
    const own = path.join(unitDir, UNSAVED_FILE);
    const workspace = selectedWorkspace(workdir, this.env);
    const restore = `\n\n  ${restoringCommand(kept ?? own, this.location, { named: this.named, workspace })}`;
    if (kept) {
      return {
        summary: `The backend did not take the new state, so its only copy is ${kept}`,
        fix: `Once the backend works and the disk has room, run:${restore}`,
      };
    }
    if (this.#printed) {
      return {
        summary: 'No disk had room for the new state, so its only copy is the JSON on standard error',
        fix: `Make room, save that JSON as ${own}, and run:${restore}`,
      };
    }
    return {
      summary: 'The backend did not take the new state, and the engine left no whole copy of it',
      fix: `Import or remove what this run has created, and then delete ${own}.`,
    };
  }

  #writtenAt(): number | undefined {
    return statOf(path.join(this.location.workdir, UNSAVED_FILE))?.mtimeMs;
  }
}
