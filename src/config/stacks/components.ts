import path from 'node:path';
import type { Block, Body } from '../../hcl/syntax/ast.ts';
import { parseHcl } from '../../hcl/syntax/parser.ts';
import { Diagnostic, locate } from '../../support/diagnostic.ts';
import { remember } from '../../support/memo.ts';
import type { SourceFile } from '../../support/source.ts';
import type { ConfigFile } from '../load/config-file.ts';
import { suggestPath } from '../../support/fs/suggest-path.ts';
import type { BlockSchema } from '../schema/definitions.ts';
import { BodySection } from '../schema/file-sections.ts';
import { type Warn, warnOfUnknownNames } from '../schema/leniency.ts';
import type { Section } from '../schema/section.ts';
import { checkAddedParts, isStackFile, STACK, STACK_AUTOINCLUDE_NAME } from '../schema/stack-schema.ts';

export const KINDS = ['unit', 'stack'] as const;

/** A `unit` or `stack` block, before it is expanded. */
export interface Component {
  readonly kind: (typeof KINDS)[number];
  readonly section: Section;
  readonly autoinclude: Block | undefined;
}

const includedBodies = new WeakMap<SourceFile, Body>();

/** The units, then the stacks, of a stack file, its includes and its autoinclude file. May suspend. */
export function componentsOf(file: ConfigFile): Component[] {
  const declared = new Map<string, Block>();
  for (const block of [file.body, ...includedBy(file)].flatMap(({ blocks }) => blocks)) {
    if (!KINDS.some((kind) => kind === block.type)) continue;
    const first = declared.get(identityOf(block));
    if (first) throw repeated(block, first);
    declared.set(identityOf(block), block);
  }
  for (const block of injectedInto(file)) declared.set(identityOf(block), block);
  return KINDS.flatMap((kind) =>
    [...declared.values()]
      .filter(({ type }) => type === kind)
      .map((block) => ({
        kind,
        section: sectionOf(file, block, STACK),
        autoinclude: block.body.blocks.find(({ type }) => type === 'autoinclude'),
      })),
  );
}

/** A block of a type that `parent` has, evaluated as if it stood in the stack file. */
export function sectionOf(file: ConfigFile, block: Block, parent: BlockSchema): Section {
  const schema = parent.blocks[block.type];
  if (!schema) throw new Error(`The schema has no block ${block.type}`);
  const warn: Warn = (warning) => file.unit.warn(warning);
  if (schema.ignoresUnknown) warnOfUnknownNames(block, schema, warn);
  return new BodySection(
    schema,
    nameOf(block),
    block.headerRange,
    block.body,
    (expression, variables) => file.evaluate(expression, variables),
    warn,
  );
}

/** The files that a stack file's `include` blocks name. May suspend. */
export function includedBy(file: ConfigFile): Body[] {
  const { loader, filesRead } = file.unit;
  return file.own.blocks('include').map((block) =>
    locate(block.rangeOf('path'), () => {
      const target = loader.resolve(file.dir, block.string('path'));
      filesRead.add(target);
      if (loader.kindOf(target) !== 'file') {
        throw new Diagnostic({
          summary: `There is no file to include at ${target}`,
          fix:
            suggestPath(file.dir, target) ??
            "Correct the path. A relative one starts at the stack file's folder.",
        });
      }
      const source = loader.readHcl(target);
      return remember(includedBodies, source, () => {
        const body = parseHcl(source);
        checkAddedParts(body);
        return body;
      });
    }),
  );
}

function injectedInto({ path: own, dir, unit }: ConfigFile): readonly Block[] {
  const target = path.join(dir, STACK_AUTOINCLUDE_NAME);
  if (!isStackFile(own)) return [];
  // The stack changes when that file is deleted, too.
  unit.filesRead.add(target);
  return unit.loader.kindOf(target) === 'file' ? unit.loader.parse(target).blocks : [];
}

const nameOf = ({ labels }: Block): string => labels[0]?.normalize() ?? '';
const identityOf = (block: Block): string => `${block.type} "${nameOf(block)}"`;

function repeated(block: Block, first: Block): Diagnostic {
  return new Diagnostic({
    summary: `This stack has more than one ${identityOf(block)} block`,
    fix: 'Give each its own label, and include a file only once. An included block overrides nothing.',
    range: block.headerRange,
    notes: [{ message: 'The other is here', range: first.headerRange }],
  });
}
