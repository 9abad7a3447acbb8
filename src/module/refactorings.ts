import type { Block, Expression } from '../hcl/syntax/ast.ts';
import { hclString } from '../hcl/syntax/write.ts';
import { ifValid } from '../support/diagnostic.ts';
import { remember } from '../support/memo.ts';
import { isKey, stepsOf } from './address.ts';
import { moduleFilesIn, parseModuleFile } from './files.ts';

/** Whether a block of the code imports to this address, moves it away, or forgets it. */
export type Declares = (action: 'import' | 'move' | 'forget', address: string) => boolean;

const BLOCKS = {
  import: { type: 'import', attribute: 'to' },
  move: { type: 'moved', attribute: 'from' },
  forget: { type: 'removed', attribute: 'from' },
};

/**
 * Reads the `import`, `moved` and `removed` blocks of modules, each kind when it is first asked for. `modules` has the
 * folder of each by the names of its calls, such as `vpc.subnets`. A `removed` block that does not say whether to destroy
 * forgets in OpenTofu, and destroys in Terraform.
 */
export function refactoringsIn(
  modules: () => ReadonlyMap<string, string>,
  forgetsByDefault: boolean,
): Declares {
  const targets = new Map<string, string[][]>();
  const find = (action: keyof typeof BLOCKS): string[][] => {
    const { type, attribute } = BLOCKS[action];
    // Only the root module may import.
    const searched = [...modules()].filter(([calls]) => action !== 'import' || calls === '');
    return searched.flatMap(([calls, folder]) =>
      moduleFilesIn(folder)
        .flatMap((file) => ifValid(() => parseModuleFile(file))?.blocks ?? [])
        .filter(
          (block) => block.type === type && (action !== 'forget' || (forgets(block) ?? forgetsByDefault)),
        )
        .map(({ body }) => stepsIn(body.attributes.get(attribute)?.expression))
        .filter((steps) => steps.length > 0)
        .map((steps) => [...stepsOf(calls).flatMap((call) => ['module', call]), ...steps]),
    );
  };
  return (action, address) =>
    remember(targets, action, () => find(action)).some((target) => covers(target, stepsOf(address)));
}

function forgets({ body }: Block): boolean | undefined {
  const destroy = body.blocks
    .find(({ type }) => type === 'lifecycle')
    ?.body.attributes.get('destroy')?.expression;
  return destroy && destroy.kind === 'bool' && !destroy.value;
}

/** A key that is computed is left out, and so stands for any. */
function stepsIn(expression: Expression | undefined): string[] {
  switch (expression?.kind) {
    case 'string':
      // JSON code writes an address as text.
      return stepsOf(expression.value);
    case 'variable':
      return [expression.name];
    case 'attribute':
      return [...stepsIn(expression.target), expression.name];
    case 'index': {
      const { target, key } = expression;
      const literal = key.kind === 'string' ? hclString(key.value) : key.kind === 'number' && key.digits;
      return [...stepsIn(target), ...(literal ? [`[${literal}]`] : [])];
    }
    default:
      return [];
  }
}

/** Whether the address is the target, one of its instances, or within it. */
function covers(target: readonly string[], address: readonly string[]): boolean {
  let at = 0;
  return target.every((step) => {
    if (isKey(address[at]) && !isKey(step)) at++;
    return step === address[at++];
  });
}
