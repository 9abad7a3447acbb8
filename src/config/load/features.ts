import { withMarks } from '../../hcl/values/marks.ts';
import { numberFromText } from '../../hcl/values/number.ts';
import { boolValue, NULL, stringValue, type Value } from '../../hcl/values/value.ts';
import { Diagnostic } from '../../support/diagnostic.ts';
import type { Section } from '../schema/section.ts';
import type { ConfigFile } from './config-file.ts';
import { lazyObject, objectOf } from './config-value.ts';

/** The `feature` variable. `--feature` wins, then the autoinclude file, a file's own block, and the unit's other files. */
export function featureVariable(file: ConfigFile): Value {
  const flags = new Map(
    [...file.unit.loader.options.features].map(([name, flag]) => [name.normalize(), flag]),
  );
  const sections = [file.merged(), file.top.merged(), file.own, file.top.autoinclude()?.merged()];
  const declared = sections.flatMap((section) => section?.blocks('feature') ?? []);
  const blocks = new Map<string, Section>();
  // Of two in one file, Terragrunt takes the first, but the last once it has merged anything.
  const keepsFirst = file.top.mergedFiles().length === 1;
  for (const block of declared) {
    const earlier = blocks.get(block.name)?.range;
    if (earlier?.file === block.range.file && earlier.start < block.range.start) {
      file.unit.warn({
        summary: `This file has more than one feature "${block.name}" block`,
        detail: 'The first counts in a unit that merges no other file, and the last in any other.',
        fix: 'Remove one.',
        range: block.range,
      });
      if (keepsFirst) continue;
    }
    blocks.set(block.name, block);
  }
  const feature = (name: string): Value => {
    const chosen = valueOf(name, blocks.get(name), flags.get(name));
    const value = withMarks(chosen, file.unit.marksOfChoice?.(chosen));
    return objectOf(Object.entries({ name: stringValue(name), value }));
  };
  return lazyObject(new Map([...blocks.keys(), ...flags.keys()].map((name) => [name, () => feature(name)])));
}

function valueOf(name: string, block: Section | undefined, flag: string | undefined): Value {
  const fallback = block?.value('default');
  if (flag === undefined) {
    if (!block || block.declares('default')) return fallback ?? NULL;
    throw new Diagnostic({
      summary: `The feature "${name}" has no value`,
      fix: `Give the block a default, or pass --feature ${name}=VALUE.`,
      range: block.range,
    });
  }
  if (fallback?.kind !== 'bool' && fallback?.kind !== 'number') return stringValue(flag);
  if (fallback.kind === 'bool' && /^(true|t|1|false|f|0)$/i.test(flag)) return boolValue(/^[t1]/i.test(flag));
  const number = fallback.kind === 'number' && numberFromText(flag);
  if (number) return number;
  throw new Diagnostic({
    summary: `--feature ${name}=${flag} does not fit the feature's default, which is a ${fallback.kind}`,
    fix: fallback.kind === 'bool' ? 'Pass true or false.' : 'Pass a number.',
    range: block?.rangeOf('default'),
  });
}
