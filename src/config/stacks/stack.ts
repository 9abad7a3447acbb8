import path from 'node:path';
import type { Block } from '../../hcl/syntax/ast.ts';
import { type Entries, objectValue, stringValue, type Value } from '../../hcl/values/value.ts';
import { Diagnostic, locate, type Problem } from '../../support/diagnostic.ts';
import { realPath } from '../../support/fs/files.ts';
import { forwardSlashes, isWithin } from '../../support/fs/paths.ts';
import { memo, remember } from '../../support/memo.ts';
import { didYouMean } from '../../support/text/suggest.ts';
import type { ConfigFile } from '../load/config-file.ts';
import { lazyObject, objectOf } from '../load/config-value.ts';
import { type Instance, instancesOf } from '../schema/expansion.ts';
import type { Section } from '../schema/section.ts';
import { STACK_FOLDER } from '../schema/stack-schema.ts';
import { parseSource, type SourceAddress } from '../sources/address.ts';
import { type Component, componentsOf, KINDS } from './components.ts';

/** A `unit` or `stack` block that is enabled, or one instance of it. */
export interface StackPart {
  readonly kind: Component['kind'];
  readonly block: Section;
  /** Where its outputs are found: the label, then the key if the block has an `expansion`. */
  readonly address: readonly string[];
  readonly source: SourceAddress;
  /** Where it is generated. */
  readonly dir: string;
  readonly values: Value | undefined;
  readonly validates: boolean;
  /** Not evaluated yet. */
  readonly autoinclude: Block | undefined;
  /** What its expressions see besides the file's own variables: `unit`, `stack`, and `each` or `count`. */
  readonly variables: Entries;
}

interface Declared {
  readonly components: readonly (Component & { readonly instances: () => Instance[] })[];
  /** `unit` and `stack`. */
  readonly paths: Entries;
}

const declarations = new WeakMap<ConfigFile, () => Declared>();

/** Kept for each file, so that no setting is evaluated twice. */
const declaredIn = (file: ConfigFile): Declared =>
  remember(declarations, file, () => memo(() => declare(file)))();

/** The variables `unit` and `stack`. May suspend. */
export const pathVariablesOf = (file: ConfigFile): Entries => declaredIn(file).paths;

function declare(file: ConfigFile): Declared {
  const paths = new Map<string, Value>();
  const components = componentsOf(file).map((component) => {
    const { kind, section } = component;
    const step = { name: `${kind}.${section.name}`, range: section.range };
    return { ...component, instances: memo(() => instancesOf(section.withVariables(paths)), step) };
  });
  const pathOf = (block: Section): Value =>
    lazyObject(new Map([['path', () => stringValue(forwardSlashes(folderOf(block, file.dir)))]]));
  for (const kind of KINDS) {
    const own = components.filter((component) => component.kind === kind);
    const fields = new Map(
      own.map(({ section, instances }) => [section.name, memo(() => byKey(instances(), pathOf))]),
    );
    const explainMissing = (name: string): Problem => ({
      summary: `This stack file declares no ${kind} "${name}"`,
      fix: didYouMean(name, fields.keys()) ?? 'To reach a part of another stack, pass its path in values.',
    });
    paths.set(kind, lazyObject(fields, explainMissing));
  }
  return { components, paths };
}

function byKey(instances: readonly Instance[], valueOf: (block: Section) => Value): Value {
  const [first] = instances;
  if (first && first.key === undefined) return valueOf(first.block);
  return objectOf(instances.map(({ key = '', block }) => [key, valueOf(block)]));
}

/** Evaluates a stack file, but for its `autoinclude` blocks. May suspend. */
export function stackPartsOf(file: ConfigFile): StackPart[] {
  file.evaluateLocals();
  const { components, paths } = declaredIn(file);
  const parts = components.flatMap(({ kind, autoinclude, instances }) =>
    instances()
      .filter(({ block }) => block.bool('enabled') ?? true)
      .map(({ key, block, variables }) => ({
        kind,
        block,
        address: key === undefined ? [block.name] : [block.name, key],
        source: locate(block.rangeOf('source'), () => parseSource(block.string('source'), file.dir)),
        dir: folderOf(block, file.dir),
        values: block.value('values'),
        validates: !block.bool('no_validation'),
        autoinclude,
        variables: new Map([...paths, ...variables]),
      })),
  );
  const owners = new Map<string, StackPart>();
  for (const part of parts) {
    const first = owners.get(part.dir);
    if (first) throw samePath(first, part);
    owners.set(part.dir, part);
  }
  return parts;
}

function samePath(first: StackPart, { kind, block, address }: StackPart): Diagnostic {
  const range = block.rangeOf('path');
  if (first.kind === kind && first.block.name === block.name) {
    return new Diagnostic({
      summary: `The instances "${first.address[1]}" and "${address[1]}" of "${block.name}" have the same path`,
      fix: 'Put each.key or count.index in the path.',
      range,
    });
  }
  return new Diagnostic({
    summary: `"${first.block.name}" and "${block.name}" have the same path`,
    fix: 'Give each a folder of its own.',
    range,
    notes: [{ message: 'The other is here', range: first.block.rangeOf('path') }],
  });
}

function folderOf(block: Section, stackDir: string): string {
  const base = block.bool('no_dot_terragrunt_stack') ? stackDir : path.join(stackDir, STACK_FOLDER);
  const written = block.string('path');
  const dir = path.resolve(base, written);
  if (written && !path.isAbsolute(written) && dir !== stackDir && isWithin(realPath(base), realPath(dir)))
    return dir;
  throw new Diagnostic({
    summary: `The path of "${block.name}" must name a folder inside ${base}`,
    fix: 'Use a relative path that does not lead out through ".." or a link.',
    range: block.rangeOf('path'),
  });
}

/** What `read_terragrunt_config` returns for a stack file. */
export function stackValue(file: ConfigFile): Value {
  const { components } = declaredIn(file);
  const blocks = KINDS.map((kind) => {
    const own = components.filter((component) => component.kind === kind);
    const named = own.map(
      ({ section, instances }) => [section.name, byKey(instances(), blockValue)] as const,
    );
    return [kind, named.length > 0 ? objectOf(named) : undefined] as const;
  });
  return objectOf([['local', objectValue(file.locals)], ...blocks]);
}

function blockValue(block: Section): Value {
  const settings = Object.keys(block.schema.attributes).map(
    (name) => [name, block.setting(name)?.value] as const,
  );
  return objectOf([['name', stringValue(block.name)], ...settings]);
}
