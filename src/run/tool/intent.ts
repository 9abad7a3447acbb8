import { mkdirSync, rmSync } from 'node:fs';
import path from 'node:path';
import type { UnitConfig } from '../../config/load/unit.ts';
import type { Section } from '../../config/schema/section.ts';
import { entriesOf } from '../../config/schema/setting.ts';
import type { EngineCommand } from '../../engine/command/command.ts';
import { fromJson, toJson } from '../../hcl/values/json.ts';
import { isWhollyKnown, NULL, objectValue } from '../../hcl/values/value.ts';
import type { CleanupStack } from '../../support/cleanup.ts';
import { Diagnostic } from '../../support/diagnostic.ts';
import { readText } from '../../support/fs/files.ts';
import { readJson, RecordFormat } from '../../support/fs/record.ts';
import { writePrivately } from '../../support/fs/secret-files.ts';
import { TooEarly } from '../calls/failures.ts';
import { type Tool, wordsOf } from './command.ts';

/** The part named `tool` of a saved plan. */
const FORMAT = new RecordFormat<Pick<Intent, 'action'> & { command: unknown }>({ version: 1 });
/** From the unit's folder, where the tool runs, so that an argument can name it with no shell. */
const INPUTS_FILE = path.join('.terragrunt-cache', 'inputs.json');

/** What a tool unit is about to do. It stands in for a plan: in a saved plan, and before policies and reviews. */
export interface Intent {
  readonly action: 'apply' | 'destroy';
  /** Absent for a destroy that has no command. */
  readonly words?: readonly string[];
  /** As JSON. */
  readonly inputs: string;
}

export async function intentOf(unit: UnitConfig, tool: Tool, action: Intent['action']): Promise<Intent> {
  const words = await unit.resolve(() => wordsOf(tool.block(), action));
  const inputs = await unit.resolve((settings) => settings.value('inputs') ?? NULL);
  if (!isWhollyKnown(inputs))
    throw new TooEarly({ summary: 'its tool needs inputs that are known only after apply' });
  for (const input of entriesOf(inputs).values()) unit.secrets.noteInput(input);
  return { action, words, inputs: await unit.resolve(() => toJson(objectValue(entriesOf(inputs)))) };
}

/** In the form of a plan that changes no resources, so that any policy can read it. */
export function intentJson({ action, words, inputs }: Intent): string {
  const head = JSON.stringify(FORMAT.withVersion({ action, command: words ?? null })).slice(0, -1);
  return `{"format_version":"1.2","resource_changes":[],"tool":${head},"inputs":${inputs}}}`;
}

/** What `show` prints. The text for people holds no values, as some may be secret. */
export function intentText(intent: Intent, command: EngineCommand): string {
  if (command.isSet('json')) return `${intentJson(intent)}\n`;
  const effect = intent.words
    ? `runs the unit's ${intent.action} command with the saved inputs`
    : 'does nothing';
  return `Applying this plan ${effect}.\n`;
}

/** As with an engine's plan, the inputs are those of the day it was made. May suspend. */
export function savedIntent(tool: Section, file: string): Intent {
  const saved = FORMAT.accept(readJson<{ tool?: unknown }>(file)?.tool);
  const fix = 'Plan this unit again.';
  if (!saved)
    throw new Diagnostic({ summary: `${file} is not a plan that this release saved for a tool`, fix });

  const words = wordsOf(tool, saved.action);
  if (JSON.stringify(words ?? null) !== JSON.stringify(saved.command)) {
    const summary = `Refusing to apply a stale plan: the ${saved.action} command has changed`;
    throw new Diagnostic({ summary, fix, range: tool.rangeOf(saved.action) });
  }
  const inputs = entriesOf(entriesOf(fromJson(readText(file))).get('tool')).get('inputs');
  return { action: saved.action, words, inputs: toJson(inputs ?? NULL) };
}

/** Inputs may be secret, so the file lasts only until the cleanup. Returns its path. */
export function writeInputs(unitDir: string, { inputs }: Intent, cleanup: CleanupStack): string {
  const file = path.join(unitDir, INPUTS_FILE);
  writeJson(file, inputs);
  cleanup.push(() => rmSync(file, { force: true }));
  return file;
}

export function writeJson(file: string, json: string): void {
  mkdirSync(path.dirname(file), { recursive: true });
  writePrivately(file, `${json}\n`);
}
