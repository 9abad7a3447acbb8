import { LOCAL } from '../../backends/local/local.ts';
import { relativePath } from '../../support/fs/paths.ts';
import type { CopySet, Remark } from '../model/env-copy.ts';
import { stringIn } from '../model/syntax.ts';

/** Shows the pairing that was assumed, which no plan can prove: a wrong one plans the same before and after. */
export function remarkOnSharedRoot(root: string, { moduleDir, copies }: CopySet, remark: Remark): void {
  const lines = copies.map(({ env: name, dir, unitDir, varFiles, state }) => {
    const words = [
      ...state.partial.map((entry) => `-backend-config=${entry}`),
      ...(state.workspace ? [`workspace ${state.workspace}`] : []),
      ...varFiles.map((file) => `-var-file=${relativePath(dir, file)}`),
    ];
    return `${name}, in ${relativePath(root, unitDir)}: ${words.join(', ') || 'the default workspace'}`;
  });
  const shown = moduleDir === root ? 'this folder' : relativePath(root, moduleDir);
  remark(
    `Check that this is how you ran ${shown}. Its units need none of these arguments.\n${lines.join('\n')}`,
  );
  for (const { tfvars, state } of copies) {
    if (state.type !== LOCAL && state.inCode)
      remark(`The backend of ${shown} stays in its code. Give init what you gave it before.`);
    for (const [name, { value }] of tfvars.flatMap(({ inputs }) => [...inputs]))
      if (stringIn(value)?.startsWith('../'))
        remark(`In ${shown}, var.${name} is a relative path, which now starts in the unit's cache.`);
  }
}
