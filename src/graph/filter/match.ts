import path from 'node:path';
import { outputReadsOf } from '../../config/dependencies/output-reads.ts';
import type { UnitConfig } from '../../config/load/unit.ts';
import type { Section } from '../../config/schema/section.ts';
import { STACK_FOLDER, STACK_NAME } from '../../config/schema/stack-schema.ts';
import { asFailure } from '../../support/diagnostic.ts';
import { isFile } from '../../support/fs/files.ts';
import { ancestorsOf, isWithin, relativePath } from '../../support/fs/paths.ts';
import { positionOf, textOf } from '../../support/source.ts';
import { type ConfigReads, filesOf } from '../reads.ts';
import type { Changes } from './changes.ts';
import { type Matcher, pathMatcher, textMatcher } from '../../support/fs/glob.ts';
import type { GitTest, Term } from './parse.ts';
import { readsOfStacksAbove, stackReadsOf } from './stack-reads.ts';
import { type OutputMatcher, outputMatcher } from './uses.ts';

/** What a filter chooses among. */
export interface Component {
  readonly type: 'unit' | 'stack';
  readonly dir: string;
  readonly external?: boolean;
  /** Absent for a stack, and for a unit that is removed. */
  readonly config?: UnitConfig;
  /** Git shows a change to its file, which is not on disk. */
  readonly removed?: boolean;
  /** The moves file records its removal, which stays due whatever commits are compared. */
  readonly recorded?: boolean;
}

export interface Reason {
  readonly text: string;
  /** `uncertain`: we could not tell. `plain`: the filter itself says it all. */
  readonly kind: 'plain' | 'found' | 'uncertain';
  /** The commits of the filter that chose it, if that named any. */
  readonly range?: GitTest;
}

export interface MatchContext extends Pick<UnitConfig, 'loader' | 'context'> {
  readonly cwd: string;
  readonly readsOf: (unit: UnitConfig) => Promise<ConfigReads>;
  readonly changes: ReadonlyMap<Term, Changes>;
}

type ComponentMatcher = (component: Component) => Reason | undefined | Promise<Reason | undefined>;

const found = (text: string | undefined): Reason | undefined => (text ? { text, kind: 'found' } : undefined);
const uncertain = (text: string | undefined): Reason | undefined =>
  text ? { text, kind: 'uncertain' } : undefined;

/** Returns a function that says why a component passes a term's test, if it does. */
export function matcherFor(term: Term, context: MatchContext): ComponentMatcher {
  const { test } = term;
  const { cwd } = context;
  if (test.kind === 'git') return (component) => affected(component, context.changes.get(term), context);
  const reason: Reason = { text: `it matches ${textOf(term.range).trim()}`, kind: 'plain' };
  const when = (passes: boolean): Reason | undefined => (passes ? reason : undefined);
  const isPath = ['path', 'reading', 'includes'].includes(test.kind);
  const matches = isPath ? pathMatcher(test.value, cwd) : textMatcher(test.value);
  const folders = (dir: string): string[] =>
    term.ofStacks ? ancestorsOf(dir).filter((above) => isFile(path.join(above, STACK_NAME))) : [dir];
  switch (test.kind) {
    case 'name':
      return ({ dir }) => when(folders(dir).some((folder) => matches(path.basename(folder))));
    case 'path':
      return ({ dir }) => when(folders(dir).some((folder) => matches(folder)));
    case 'type':
      return ({ type }) => when(matches(type));
    case 'external':
      return ({ external = false }) => when(matches(String(external)));
    case 'source':
      return bySettings((settings) => {
        const source = settings.block('terraform')?.string('source');
        return source ? when(matches(source)) : undefined;
      });
    case 'includes':
      return bySettings((_, unit) =>
        when(unit.file.files().some((file) => file.includer && matches(file.path))),
      );
    case 'reading':
      return (component) => reading(component, matches, context);
    case 'uses':
      return using(outputMatcher(test.value, cwd), context);
  }
}

function using(matches: OutputMatcher, { cwd, readsOf }: MatchContext): ComponentMatcher {
  const byReads = bySettings((_, unit) => {
    const reads = outputReadsOf(unit);
    const described = (verdict: ReturnType<OutputMatcher>): string | undefined => {
      const read = reads.find((one) => matches(one) === verdict);
      if (!read) return undefined;
      const place = `${relativePath(cwd, read.range.file.path)}:${positionOf(read.range).line}`;
      const what = read.output === undefined ? 'may read any output' : `reads the output ${read.output}`;
      return `${place} ${what} of ${relativePath(cwd, path.dirname(read.configPath))}`;
    };
    return found(described('yes')) ?? uncertain(described('maybe'));
  });
  return async (component) =>
    (await byReads(component)) ??
    uncertain(component.config && (await readsOf(component.config)).problems[0]?.summary);
}

function bySettings(read: (settings: Section, unit: UnitConfig) => Reason | undefined): ComponentMatcher {
  return ({ config }) =>
    config
      ?.resolve((settings) => read(settings, config))
      .catch((error) => uncertain(asFailure(error).message));
}

async function reading(
  component: Component,
  matches: Matcher,
  context: MatchContext,
): Promise<Reason | undefined> {
  const { config } = component;
  const among = (reads: ConfigReads, who: string): Reason | undefined => {
    const file = filesOf(reads, context.loader).find(matches);
    return found(file && `${who} reads ${relativePath(context.cwd, file)}`);
  };
  const own = await ownReads(component, context);
  const direct = own && among(own, 'it');
  if (direct || !config) return direct;
  const stacks = await readsOfStacksAbove(config);
  return stacks.map(({ all }) => among(all, 'its stack')).find(Boolean) ?? uncertain(own?.whyIncomplete);
}

async function ownReads(
  { dir, config, removed }: Component,
  context: MatchContext,
): Promise<ConfigReads | undefined> {
  if (config) return context.readsOf(config);
  return removed ? undefined : (await stackReadsOf(context, dir)).all;
}

async function affected(
  component: Component,
  changes: Changes | undefined,
  context: MatchContext,
): Promise<Reason | undefined> {
  const { dir, config, recorded } = component;
  if (recorded) return found('its removal is recorded');
  if (!changes?.files.length) return undefined;
  const own = found(changes.inFolder(dir));
  if (own) return own;
  const reads = await ownReads(component, context);
  const direct = found(reads && changes.inReads(dir, reads));
  if (direct || !config) return direct;
  const stacks = await readsOfStacksAbove(config);
  const marked = stacks.map((stack) => changes.inReads(stack.dir, stack.marked)).find(Boolean);
  const generated =
    !changes.coversStacks && isWithin(context.cwd, dir) && dir.split(path.sep).includes(STACK_FOLDER);
  return (
    found(marked && `its stack is affected, as ${marked}`) ??
    uncertain(generated ? 'a stack generates it, so git does not show its changes' : reads?.whyIncomplete)
  );
}
