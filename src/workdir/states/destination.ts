import { LOCAL, readStateFile } from '../../backends/local/local.ts';
import type { State } from '../../engine/state/state.ts';
import { ifValid } from '../../support/diagnostic.ts';
import type { Environment } from '../../support/environment.ts';
import { ignoreFsErrors, realPath } from '../../support/fs/files.ts';
import { relativePath } from '../../support/fs/paths.ts';
import { jsonIfValid, RecordFormat, writeWhole } from '../../support/fs/record.ts';
import { initialisedAddressOf, selectedWorkspace } from '../init-record.ts';

/** Where an engine writes its state. The state does not say, and a unit has one for each workspace. */
export interface Destination {
  readonly workspace: string;
  /** A file's starts from the unit's folder. Absent before `init`, and with no backend block. */
  readonly address?: string;
}

/** Of an unsaved state. An engine drops it when it pushes the state. */
const FIELD = 'terrafold_destination';

const FORMAT = new RecordFormat<Destination>({
  version: 1,
  isWhole: ({ workspace }) => typeof workspace === 'string',
});

export function destinationOf(unitDir: string, { cwd, env }: { cwd: string; env: Environment }): Destination {
  const { type, shown } = initialisedAddressOf(cwd, env) ?? {};
  return {
    workspace: selectedWorkspace(cwd, env) ?? 'default',
    address: shown && type === LOCAL ? relativePath(realPath(unitDir), shown) : shown,
  };
}

/** With no room for the longer text, the file stays as it is. */
export function noteDestination(file: string, destination: Destination): void {
  const field = `{"${FIELD}":${JSON.stringify(FORMAT.withVersion(destination))},`;
  const text = ifValid(() => readStateFile(file))?.text.replace('{', () => field);
  if (text) ignoreFsErrors(() => writeWhole(file, text, { mode: 0o600 }));
}

export const notedDestinationOf = ({ text }: State): Destination | undefined =>
  FORMAT.accept((jsonIfValid(text) as Record<string, unknown> | undefined)?.[FIELD]);

/** Where an unsaved state was meant to go, if that is known not to be `here`. */
export function otherDestinationOf(state: State, here: Destination): Destination | undefined {
  const noted = notedDestinationOf(state);
  const isElsewhere = noted?.address && here.address && noted.address !== here.address;
  return noted && (isElsewhere || noted.workspace !== here.workspace) ? noted : undefined;
}
