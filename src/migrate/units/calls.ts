import type { Call, Expression } from '../../hcl/syntax/ast.ts';
import { descendantsOf } from '../../hcl/syntax/walk.ts';

/** In an included file these speak of that file, and in a unit of the file that it includes. */
export const INCLUDE_FUNCTION = /^(get_parent_terragrunt_dir|path_relative_(to|from)_include)$/;

/** Their first argument is a path that starts from the file that holds the call. */
export const FILE_FUNCTION = /^(file.*|templatefile|abspath)$/;

/** Each call gives another result. */
export const UNREPEATABLE_FUNCTION = /^(uuid|timestamp|bcrypt)$/;

const GIVES_ABSOLUTE_PATH = /^get_((original_|parent_)?terragrunt_dir|repo_root)$/;

export const callsIn = (expressions: readonly Expression[]): Call[] =>
  descendantsOf(expressions).filter((each) => each.kind === 'call');

/** Whether the syntax alone shows that a path is absolute. */
export function isAbsolutePath(expression: Expression | undefined): boolean {
  if (expression?.kind === 'string') return expression.value.startsWith('/');
  if (expression?.kind === 'template') {
    const [first] = expression.parts;
    if (first?.kind === 'text') return first.text.startsWith('/');
    return first?.kind === 'interpolation' && isAbsolutePath(first.expression);
  }
  if (expression?.kind !== 'call') return false;
  const { name, args } = expression;
  if (name === 'find_in_parent_folders') return args.length < 2 || isAbsolutePath(args[1]);
  return name === 'dirname' ? isAbsolutePath(args[0]) : GIVES_ABSOLUTE_PATH.test(name);
}
