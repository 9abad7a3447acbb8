import path from 'node:path';
import { dependencyVariable } from '../../config/dependencies/dependency-outputs.ts';
import { functionsOf } from '../../config/functions/table.ts';
import type { Bindings } from '../../config/load/config-file.ts';
import { ConfigLoader } from '../../config/load/loader.ts';
import { UnitConfig } from '../../config/load/unit.ts';
import { everySetting } from '../../config/schema/section.ts';
import { SKIPPED_CALL } from '../../config/schema/skipped.ts';
import { isMapping, isSequence, type Value } from '../../hcl/values/value.ts';
import { sha256 } from '../../support/digest.ts';
import { ifValid, orElse } from '../../support/diagnostic.ts';
import type { Context } from '../model/context.ts';
import { stringIn } from '../model/syntax.ts';
import { UNREPEATABLE_FUNCTION } from './calls.ts';

/** Blocks that take effect in the order in which they are written. */
export const ORDERED_BLOCKS = ['extra_arguments', 'before_hook', 'after_hook', 'error_hook'];

/** What a config means, by the address of each setting. */
export type Digests = Map<string, string>;

export const FAILS = 'fails';

/** Sees `texts` in place of the disk. A variable that only CI sets is unknown, and so is the time. */
export function loaderWith(context: Context, texts: ReadonlyMap<string, string> = new Map()): ConfigLoader {
  const { env, processes, log } = context;
  const functions: Bindings['functions'] = (file, includes) => {
    const real = functionsOf(file, includes);
    return {
      keys: () => real.keys(),
      get(name) {
        if (UNREPEATABLE_FUNCTION.test(name)) return () => SKIPPED_CALL;
        const bound = real.get(name);
        if (!bound || name !== 'get_env') return bound;
        return (call) => {
          const variable = call.args.length === 1 ? stringIn(call.args[0]?.value()) : undefined;
          return variable !== undefined && env[variable] === undefined ? SKIPPED_CALL : bound(call);
        };
      },
    };
  };
  const options = { env, features: new Map<string, string>(), sourceFlag: '', processes, log };
  const loader = new ConfigLoader(options, { functions, dependencyVariable });
  for (const [file, text] of texts) loader.assumed.add(file, { text });
  return loader;
}

/** Runs no command, decrypts nothing and reads no state. */
export const openUnit = (loader: ConfigLoader, file: string): UnitConfig =>
  new UnitConfig(loader, file, {
    command: 'plan',
    args: ['plan'],
    skipsSlowCalls: true,
    workdirOf: ({ dir }) => path.join(dir, '.terragrunt-cache'),
  });

/** A digest, so that nothing that is compared can show a secret. */
export function digestOf(value: Value): string {
  if (isSequence(value)) return sha256(`[${value.items.map(digestOf).join()}]`);
  if (isMapping(value)) {
    const entries = [...value.entries].map(([key, entry]) => JSON.stringify(key) + digestOf(entry));
    return sha256(`{${entries.sort().join()}}`);
  }
  return sha256(`${value.kind} ${'value' in value ? value.value.toString() : ''}`);
}

/** The merged config, as `render` has it, and the order of its hooks and arguments. */
export function rendered(unit: UnitConfig): Promise<Digests> {
  const reading = unit.resolve((settings) => {
    const found: Digests = new Map();
    for (const { locals } of unit.file.files())
      for (const name of locals.keys())
        if (!ifValid(() => locals.get(name))) found.set(`local.${name}`, FAILS);
    for (const { section, name, within } of everySetting(settings)) {
      const address = [...within, name].join('.');
      const digests = ifValid((): [string, string][] => {
        const value = section.value(name);
        if (value && address === 'inputs' && isMapping(value))
          return [...value.entries].map(([key, entry]) => [`inputs.${key}`, digestOf(entry)]);
        return value ? [[address, digestOf(value)]] : [];
      });
      for (const [key, digest] of digests ?? [[address, FAILS]]) found.set(key, digest);
    }
    for (const type of ORDERED_BLOCKS) {
      const blocks = settings.block('terraform')?.blocks(type) ?? [];
      found.set(`the order of ${type}`, JSON.stringify(blocks.map(({ name }) => name)));
    }
    return found;
  });
  return orElse(new Map([['the file', FAILS]]), reading);
}

export const differences = (before: Digests, after: Digests): string[] =>
  [...new Set([...before.keys(), ...after.keys()])].filter((key) => before.get(key) !== after.get(key));
