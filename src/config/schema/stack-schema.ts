import path from 'node:path';
import type { Block, Body } from '../../hcl/syntax/ast.ts';
import { references } from '../../hcl/syntax/walk.ts';
import { BOOL, STRING } from '../../hcl/values/type.ts';
import { Diagnostic } from '../../support/diagnostic.ts';
import type { SourceRange } from '../../support/source.ts';
import { attribute, block, type BlockSchema } from './definitions.ts';
import { CONFIG, EXPANSION } from './schema.ts';
import { checkStructure } from './structure.ts';

export const STACK_NAME = 'terragrunt.stack.hcl';
export const STACK_AUTOINCLUDE_NAME = 'terragrunt.autoinclude.stack.hcl';
export const STACK_FOLDER = '.terragrunt-stack';

const component = (autoinclude: BlockSchema): BlockSchema =>
  block(
    'required',
    {
      source: attribute(STRING, { required: true }),
      path: attribute(STRING, { required: true }),
      values: attribute('mapping'),
      enabled: attribute(BOOL),
      no_dot_terragrunt_stack: attribute(BOOL),
      no_validation: attribute(BOOL),
      update_source_with_cas: attribute(BOOL),
      mutable: attribute(BOOL),
    },
    { ignoresUnknown: true, uniqueLabels: true, blocks: { expansion: EXPANSION, autoinclude } },
  );

const unitBlocks = Object.fromEntries(Object.entries(CONFIG.blocks).filter(([type]) => type !== 'locals'));

/** A stack's `autoinclude` holds units and stacks in turn. */
const components: Record<string, BlockSchema> = { unit: component({ ...CONFIG, blocks: unitBlocks }) };
components.stack = component(block('none', {}, { blocks: components }));

const include = block('required', { path: attribute(STRING, { required: true }) }, { uniqueLabels: true });
const blocks = { locals: block('none', {}, { open: true }), include, ...components };
export const STACK = block('none', {}, { blocks });

/** Functions ask any file for a unit's settings, such as its role. A stack file answers that none is set. */
const AS_SECTION = { ...CONFIG, blocks: { ...blocks, ...CONFIG.blocks } };

export const isStackFile = (file: string): boolean =>
  file.endsWith(STACK_NAME) && path.basename(file) === STACK_NAME;

export const hasStackSyntax = (file: string): boolean =>
  file.endsWith('.stack.hcl') && [STACK_NAME, STACK_AUTOINCLUDE_NAME].includes(path.basename(file));

export const sectionSchemaOf = (file: string): BlockSchema => (hasStackSyntax(file) ? AS_SECTION : CONFIG);

export function checkStackStructure(body: Body): void {
  if (!isStackFile(body.range.file.path)) return checkAddedParts(body);
  body.blocks.forEach(checkAutoinclude);
  checkStructure(body, STACK, 'in a stack file');
}

/** For a file that adds its blocks to a stack file. */
export function checkAddedParts(body: Body): void {
  for (const inner of body.blocks) {
    if (inner.type === 'locals' || inner.type === 'include') {
      const summary = `A file that a stack file includes cannot have ${inner.type} blocks`;
      refuseAt(summary, `Move the block to the ${STACK_NAME}.`, inner.headerRange);
    }
    checkAutoinclude(inner);
  }
  checkStructure(body, block('none', {}, { blocks: components }), 'in a file that a stack file includes');
}

/** The mistakes for which there is better advice than the schema gives. */
function checkAutoinclude(part: Block): void {
  const body = part.body.blocks.find(({ type }) => type === 'autoinclude')?.body;
  if (!body) return;
  refuseLocals(body);
  const values = body.attributes.get('values');
  if (values)
    refuseAt(
      'An autoinclude block cannot set values',
      `Set them in the ${part.type} block.`,
      values.nameRange,
    );
  for (const inner of body.blocks) {
    if (inner.type === 'autoinclude')
      refuseAt('An autoinclude block cannot hold another', 'Join them into one.', inner.headerRange);
    if (part.type !== 'stack') continue;
    const fix = 'Use the dependency in the autoinclude block of the unit that needs it.';
    if (inner.type === 'dependency') refuseAt('A stack cannot have a dependency', fix, inner.headerRange);
    for (const { name, nameRange, expression } of inner.body.attributes.values()) {
      if (references(expression).some(({ root }) => root === 'dependency'))
        refuseAt(`${name} cannot use a dependency, as it is needed before any unit runs`, fix, nameRange);
    }
    checkAutoinclude(inner);
  }
}

function refuseLocals(body: Body): void {
  for (const inner of body.blocks) {
    if (inner.type === 'locals')
      refuseAt('An autoinclude block cannot have locals', "Use the stack file's locals.", inner.headerRange);
    refuseLocals(inner.body);
  }
}

function refuseAt(summary: string, fix: string, range: SourceRange): never {
  throw new Diagnostic({ summary, fix, range });
}
