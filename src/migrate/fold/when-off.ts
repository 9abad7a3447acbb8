import { existsSync } from 'node:fs';
import path from 'node:path';
import type { Expression } from '../../hcl/syntax/ast.ts';
import { descendantsOf, references } from '../../hcl/syntax/walk.ts';
import { readsFile } from '../../module/reads/paths.ts';
import { textOf } from '../../support/source.ts';
import type { EnvCopy } from '../model/env-copy.ts';
import { type ItemGraph, targetOf } from '../model/graph.ts';
import { attributesOf, type BodyMember, referencesOf } from '../model/items.ts';
import { keysOf } from '../model/syntax.ts';
import { literalOf } from './expression.ts';

type Code = Pick<BodyMember, 'node'>;

const FIXED_PATH = /^"(?:\$\{path\.(?:module|root|cwd)\}\/)?([^"\\$%]+)"$/;

/** The engine validates a block that is off, and evaluates all in it that needs no variable. */
export const isValidWhenOff = (block: Code, graph: ItemGraph): boolean =>
  findsItsFiles(block, graph.copies) && findsItsKeys(block, graph);

/** A local that all have may hold more keys or elements where the block is on. */
function findsItsKeys(block: Code, graph: ItemGraph): boolean {
  const lacks = (value: Expression | undefined, [step, ...rest]: readonly string[]): boolean => {
    if (!value || step === undefined) return false;
    const children = value.kind === 'tuple' ? new Map(Object.entries(value.items)) : keysOf(value);
    return children !== undefined && (!children.has(step) || lacks(children.get(step), rest));
  };
  return referencesOf(block)
    .filter(({ root }) => root === 'local')
    .every((reference) => {
      const values = graph.itemsAt(targetOf(reference)).map((item) => attributesOf(item)[0]?.expression);
      // Literals that differ become a variable.
      const areLiterals = values.every((value) => value && literalOf(value));
      return areLiterals || !values.some((value) => lacks(value, reference.path.slice(1)));
    });
}

function findsItsFiles(member: Code, copies: readonly EnvCopy[]): boolean {
  const isFound = (file: Expression): boolean => {
    const fixed = FIXED_PATH.exec(textOf(file.range))?.[1];
    if (fixed === undefined) return references(file).some(({ root }) => /^(var|each|count)$/.test(root));
    return fixed.startsWith('../') || copies.every(({ dir }) => existsSync(path.resolve(dir, fixed)));
  };
  return attributesOf(member)
    .flatMap(({ expression }) => descendantsOf([expression]))
    .filter((node) => node.kind === 'call')
    .filter(({ name }) => readsFile(name) && !/^(fileexists|fileset)$/.test(name))
    .every(({ args: [file] }) => !file || isFound(file));
}
