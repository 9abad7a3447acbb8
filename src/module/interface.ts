import type { Block, Body, Expression } from '../hcl/syntax/ast.ts';
import { readHcl } from '../hcl/syntax/read.ts';
import { convert } from '../hcl/values/convert.ts';
import { fromJson } from '../hcl/values/json.ts';
import { BOOL } from '../hcl/values/type.ts';
import { mapEntries, unknownValue, type Value } from '../hcl/values/value.ts';
import { asFailure, ifValid, type Problem } from '../support/diagnostic.ts';
import { type SourceFile, type SourceRange, textOf } from '../support/source.ts';
import { blocksOf, filesForEngine, moduleFilesIn } from './files.ts';
import { evaluateConstant } from './tfvars.ts';
import { isPrimitive } from './types.ts';

/** What a module takes and gives. */
export interface ModuleInterface {
  /** In the order of their declarations. */
  readonly variables: ReadonlyMap<string, Variable>;
  readonly outputs: ReadonlyMap<string, Output>;
  /** One for each file that does not parse. Unless this is empty, anything above may be missing or overridden. */
  readonly problems: readonly Problem[];
}

export interface Output {
  readonly name: string;
  /** The header of the block that declares it. */
  readonly range: SourceRange;
  readonly description?: string;
  readonly sensitive: boolean;
}

export interface Variable extends Output {
  readonly type?: Expression;
  /** As written. `defaultOf` gives the value. */
  readonly default?: Expression;
  /** The engine parses `TF_VAR_` text for this variable as HCL. Otherwise it takes the text as it is. */
  readonly parsed: boolean;
  readonly required: boolean;
  readonly nullable: boolean;
  readonly ephemeral: boolean;
  readonly validations: readonly Validation[];
}

export interface Validation {
  readonly condition: Expression;
  readonly errorMessage?: Expression;
}

/**
 * Takes the files at the top of a module's folder, as texts or as paths to read, and skips those that are not code.
 * Of two with one name the later counts, so generated or unsaved files can follow `moduleFilesIn(folder)`.
 */
export function interfaceOf(files: readonly (SourceFile | string)[], isOpenTofu: boolean): ModuleInterface {
  const problems: Problem[] = [];
  const blocks = filesForEngine(files, () => isOpenTofu).flatMap((file) => {
    try {
      return blocksOf(typeof file === 'string' ? readHcl(file) : file);
    } catch (error) {
      problems.push(asFailure(error).problem);
      return [];
    }
  });
  const outputs = mapEntries(declarationsIn(blocks, 'output'), outputOf);
  return { variables: variablesIn(blocks), outputs, problems };
}

export const interfaceIn = (folder: string, isOpenTofu: boolean): ModuleInterface =>
  interfaceOf(moduleFilesIn(folder), isOpenTofu);

/** Takes a module's blocks with those of override files last. */
export const variablesIn = (blocks: readonly Block[]): Map<string, Variable> =>
  mapEntries(declarationsIn(blocks, 'variable'), variableOf);

/** Before conversion to the type. Undefined if there is none, and unknown if it is not a constant. */
export function defaultOf(variable: Pick<Variable, 'default'>): Value | undefined {
  return variable.default && (constantOf(variable.default) ?? unknownValue());
}

/** An override changes the attributes that it names. The engine refuses nested blocks in one. */
function declarationsIn(blocks: readonly Block[], type: string): Map<string, Block> {
  const declared = new Map<string, Block>();
  for (const block of blocks.filter((one) => one.type === type)) {
    const [name = ''] = block.labels;
    const base = declared.get(name);
    if (!base) declared.set(name, block);
    else {
      const attributes = new Map([...base.body.attributes, ...block.body.attributes]);
      declared.set(name, { ...base, body: { ...base.body, attributes } });
    }
  }
  return declared;
}

function outputOf({ headerRange, body }: Block, name: string): Output {
  const written = expressionIn(body, 'description');
  const description = written && constantOf(written);
  return {
    name,
    range: headerRange,
    description: description?.kind === 'string' ? description.value : undefined,
    sensitive: flagIn(body, 'sensitive') ?? false,
  };
}

export function variableOf(block: Block, name: string): Variable {
  const { body } = block;
  const type = expressionIn(body, 'type');
  return {
    ...outputOf(block, name),
    type,
    default: expressionIn(body, 'default'),
    parsed: type !== undefined && !isPrimitive(type),
    required: !body.attributes.has('default'),
    nullable: flagIn(body, 'nullable') ?? true,
    ephemeral: flagIn(body, 'ephemeral') ?? false,
    validations: body.blocks.flatMap((rule) => {
      const condition = rule.type === 'validation' && expressionIn(rule.body, 'condition');
      return condition ? { condition, errorMessage: expressionIn(rule.body, 'error_message') } : [];
    }),
  };
}

const expressionIn = (body: Body, name: string): Expression | undefined =>
  body.attributes.get(name)?.expression;

/** One that we cannot read counts as on, which is the safe side of each. */
function flagIn(body: Body, name: string): boolean | undefined {
  const written = expressionIn(body, name);
  if (!written) return undefined;
  const value = ifValid(() => convert(evaluateConstant(written), BOOL));
  return value?.kind !== 'bool' || value.value;
}

/** Where JSON must give a constant, its strings are not templates. */
const constantOf = (expression: Expression): Value | undefined =>
  ifValid(() =>
    expression.range.file.path.endsWith('.json')
      ? fromJson(textOf(expression.range))
      : evaluateConstant(expression),
  );
