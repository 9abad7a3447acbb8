import type { Body } from '../../hcl/syntax/ast.ts';
import { parseHclJson } from '../../hcl/syntax/json.ts';
import { parseHcl } from '../../hcl/syntax/parser.ts';
import { throwAsUnsupported } from '../../support/diagnostic.ts';
import type { SourceFile } from '../../support/source.ts';
import { CONFIG } from './schema.ts';
import { checkStackStructure, hasStackSyntax } from './stack-schema.ts';
import { checkStructure, shapeOf } from './structure.ts';

/** A config or stack file's syntax tree, checked against the schema. */
export function parseConfig(source: SourceFile): Body {
  const body = source.path.endsWith('.json') ? parseHclJson(source, shapeOf(CONFIG)) : parseHcl(source);
  try {
    checkConfig(body);
  } catch (error) {
    // What our schema lacks, another release of Terragrunt may have.
    throwAsUnsupported(error);
  }
  return body;
}

/** Throws for the first attribute or block that does not fit the schema. */
export function checkConfig(body: Body): void {
  if (hasStackSyntax(body.range.file.path)) checkStackStructure(body);
  else checkStructure(body, CONFIG);
}
