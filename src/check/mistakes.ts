import { backendOf } from '../backends/backend.ts';
import type { UnitConfig } from '../config/load/unit.ts';
import { IF_DISABLED, IF_EXISTS, MOCK_STRATEGIES } from '../config/schema/schema.ts';
import { everySetting, type Section } from '../config/schema/section.ts';
import { isAbsentOrKnown, isSequence } from '../hcl/values/value.ts';
import { matches } from '../run/calls/error-rules.ts';
import { asFailure, Diagnostic, locate, type Problem } from '../support/diagnostic.ts';
import { resolvePath } from '../support/fs/paths.ts';
import { type LocationOptions, sourceOf } from '../workdir/location.ts';
import { requireSourceFolder, requireSubdir } from '../workdir/sources/folder.ts';

const CHOICES: Readonly<Record<string, readonly string[]>> = {
  if_exists: IF_EXISTS,
  if_disabled: IF_DISABLED,
  mock_outputs_merge_strategy_with_state: MOCK_STRATEGIES,
};
const PATTERNS = ['retryable_errors', 'ignorable_errors', 'on_errors'];

/** The mistakes that a run would meet in a unit's config. Whatever depends on outputs gets the benefit of the doubt. */
export async function mistakesIn(
  unit: UnitConfig,
  locations: LocationOptions,
  needsSource = (): boolean => true,
): Promise<Problem[]> {
  const problems: Problem[] = [];
  const attempt = <T>(check: (settings: Section) => T): Promise<T | undefined> =>
    unit.resolve(check).catch((error: unknown) => void problems.push(asFailure(error).problem));
  await attempt(() => unit.file.evaluateLocals());
  const all = (await attempt((settings) => everySetting(settings))) ?? [];
  // One attempt takes the settings as far as the next mistake, since most units have none.
  for (let next = 0; next < all.length; next++) {
    await attempt(() => {
      for (const { section, name } of all.slice(next)) {
        checkSetting(section, name);
        next++;
      }
    });
  }
  await attempt((settings) => {
    const block = settings.block('remote_state');
    if (['backend', 'generate', 'encryption'].every((name) => isAbsentOrKnown(block?.value(name))))
      backendOf(settings)?.file?.choice('if_exists', IF_EXISTS);
  });
  await attempt((settings) => {
    if (!isAbsentOrKnown(settings.block('terraform')?.value('source')) || !needsSource()) return;
    const source = sourceOf(unit, locations);
    if (source?.address.kind !== 'local') return;
    const { root, subdir } = source.address;
    // A stack's unit may be its own source, and need not be generated yet.
    if (unit.loader.kindOf(resolvePath(root, subdir)) === 'folder') return;
    locate(source.range, () => {
      requireSourceFolder(root);
      requireSubdir(root, subdir, root);
    });
  });
  return problems;
}

function checkSetting(section: Section, name: string): void {
  const value = section.value(name);
  if (!isAbsentOrKnown(value)) return;
  const choices = CHOICES[name];
  if (choices) section.choice(name, choices);
  if (!value || !isSequence(value)) return;
  const items = section.strings(name) ?? [];
  const range = section.rangeOf(name);
  if (PATTERNS.includes(name))
    for (const pattern of items) matches(new Diagnostic({ summary: '' }), pattern, range);
  if (name === 'execute' && !items[0])
    throw new Diagnostic({
      summary: `The hook "${section.name}" has nothing to execute`,
      fix: 'Name a program.',
      range,
    });
}
