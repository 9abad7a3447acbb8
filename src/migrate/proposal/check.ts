import { mkdirSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { type Backend, backendOf } from '../../backends/backend.ts';
import { LOCAL } from '../../backends/local/local.ts';
import { engineSettings } from '../../backends/registry.ts';
import { createLoader } from '../../config/create-loader.ts';
import { UnitConfig } from '../../config/load/unit.ts';
import { entriesOf } from '../../config/schema/setting.ts';
import { toHcl } from '../../hcl/syntax/write.ts';
import { toJson } from '../../hcl/values/json.ts';
import { type Entries, mapEntries, objectValue, type Value } from '../../hcl/values/value.ts';
import { isCode, isOverride } from '../../module/files.ts';
import { givenVariables, varFolderAt } from '../../module/tfvars.ts';
import { readBytes, realPath } from '../../support/fs/files.ts';
import { relativePath, rerooted } from '../../support/fs/paths.ts';
import { inScratchFolder } from '../../support/fs/scratch-folder.ts';
import { admitSignals } from '../../support/stoppable.ts';
import { generatedFilesOf } from '../../workdir/generate.ts';
import { callDefault } from '../model/called-modules.ts';
import type { Fold } from '../share/set.ts';
import { PLAIN_WORD } from '../fold/variables/variables.ts';
import { GUARD_FILE } from '../layout/guard.ts';
import type { Context } from '../model/context.ts';
import { afterMove, type Changes, type EnvCopy } from '../model/env-copy.ts';
import { declaredFor, itemsOf } from '../model/items.ts';
import { Refused } from '../model/refusals.ts';
import { constantOf, stringIn } from '../model/syntax.ts';
import { movedFileOf } from '../rename/report.ts';
import { changedArguments, passedToPlan } from '../shared-root/check.ts';
import { checkRenames } from './check-renames.ts';
import { differences, type Module, readModule } from './compare.ts';
import type { Proposal } from './propose.ts';
import { removeInert, settingsOf, specialize, undeclaredIn, withoutIndexes } from './specialize.ts';

/**
 * Evaluates the proposed configs as a run would, puts each environment's values back into the new module, and
 * throws unless HashiCorp's parser reads the result as the original. It trusts nothing but the text to be written.
 */
export function checkProposal(context: Context, proposal: Proposal): Promise<void> {
  const { folds, changes } = proposal;
  return inScratchFolder(async (scratch) => {
    await checkRenames(context.root, proposal);
    const stage = realPath(scratch);
    const staged = (file: string): string => rerooted(stage, file);
    const put = (file: string, data: string | Buffer): void => {
      mkdirSync(path.dirname(staged(file)), { recursive: true });
      writeFileSync(staged(file), data);
    };
    for (const [file, content] of changes) if (content && 'text' in content) put(file, content.text);
    const { processes, log } = context;
    const loader = createLoader({ env: {}, features: new Map(), sourceFlag: '', processes, log });

    for (const fold of folds) {
      for (const copy of fold.set.copies) {
        await admitSignals(true);
        const { dir, unitDir, tfvars, state } = copy;
        const kept = tfvars.filter((file) => file.kept).map(({ name }) => name);
        const carried = [
          ...kept.map((name) => path.join(dir, name)),
          ...(state.secret ? [state.secret.file] : []),
        ];
        for (const file of carried) put(afterMove(copy, file), readBytes(file));
        const unit = new UnitConfig(loader, path.join(staged(unitDir), 'terragrunt.hcl'), {
          command: 'plan',
          args: ['plan'],
          workdirOf: (each) => each.dir,
        });
        const { inputs, backend, generated, passed } = await unit.resolve((settings) => ({
          inputs: entriesOf(settings.value('inputs')),
          backend: backendOf(settings),
          passed: passedToPlan(settings),
          generated: generatedFilesOf(settings, undefined).map(({ contents }) => contents ?? ''),
        }));
        const written = textsIn(changes, unitDir);
        written.delete(GUARD_FILE);
        // The user's overrides are on neither side, and checkRenames has compared them.
        for (const file of copy.renamedOverrides ?? []) written.delete(path.basename(file.path));
        const given = new Map([...inputs, ...valuesIn(staged(unitDir), [...written.keys(), ...kept])]);
        const code = new Map([...textsIn(changes, fold.set.moduleDir), ...written]);
        const unstaged = (text: string): string =>
          path.resolve(path.parse(dir).root, path.relative(stage, text));
        const found = copy.sharesDir
          ? changedArguments(copy, inputs, { ...passed, varFiles: passed.varFiles.map(unstaged) })
          : await compareCode(fold, copy, code, generated, given);
        if (!state.inCode && !keepsLocation(copy, backend, unstaged)) found.push('the location of the state');
        if (found.length === 0) continue;
        const problem = {
          summary: `The folded code would not equal ${relativePath(context.root, dir)}, so its set was not changed`,
          detail: `With its values put back, it differs in:\n${found.map((name) => `  ${name}`).join('\n')}`,
          fix: 'Write these the same way in every copy, and migrate again. Please also report this.',
        };
        throw new Refused([{ dir, problem }]);
      }
    }
  });
}

function textsIn(changes: Changes, folder: string): Map<string, string> {
  const texts = new Map<string, string>();
  for (const [file, content] of changes)
    if (content && 'text' in content && path.dirname(file) === folder)
      texts.set(path.basename(file), content.text);
  return texts;
}

function valuesIn(folder: string, names: readonly string[]): Entries {
  return mapEntries(givenVariables([], {}, { ...varFolderAt(folder), names }), ({ value }) => value);
}

async function compareCode(
  { variables, set }: Fold,
  copy: EnvCopy,
  files: ReadonlyMap<string, string>,
  generated: readonly string[],
  given: Entries,
): Promise<string[]> {
  const code = [...files].filter(([name]) => isCode(name));
  const texts = (overriding: boolean): string[] =>
    code.filter(([name]) => isOverride(name) === overriding).map(([, text]) => text);
  const whole = [...texts(false), ...generated].join('\n');
  const declared = itemsOf([{ path: 'module.tf', text: whole }]);
  const loaded = copy.tfvars.map(({ name }) => name);
  const { envVariable, borrowed } = variables;
  const added = new Set([...variables.added.map(({ name }) => name), ...(envVariable ? [envVariable] : [])]);
  // A variable of the copy's own gives way on both sides. Whether both give it one value is compared below.
  const valueOf = (name: string): Value | undefined => {
    const value =
      given.get(name) ?? constantOf(declaredFor(added.has(name) ? declared : copy.items, name, 'default'));
    return value?.kind === 'null' ? undefined : value;
  };
  const back = new Map([...added, ...borrowed.keys()].map((name) => [name, valueOf(name)]));
  const after = new Map([...given].filter(([name]) => !added.has(name) && !copy.wiring.has(name)));

  const read = (texts: readonly string[], values: Entries): Promise<Module> =>
    readModule(
      putBack(texts.join('\n'), back),
      new Map([...values].filter(([name]) => copy.items.has(`var.${name}`))),
    );
  const sources = [...copy.sources.map(({ text }) => text), movedFileOf(copy) ?? ''];
  const original = await read(sources, valuesIn(copy.dir, loaded));
  const switches = variables.added.filter(({ turnsOn }) => turnsOn).map(({ name }) => name);
  const running = specialize(whole, settingsOf(switches, valueOf), copy.items);
  const folded = await read([withoutIndexes(running.code, running.indexed)], after);
  const overrides = texts(true).map((text) => withoutIndexes(text, running.indexed));
  for (const [address, body] of await read(overrides, new Map()))
    folded.set(address, { ...folded.get(address), ...body });
  for (const name of added) if (!folded.delete(`variable.${name}`)) return [`variable.${name}`];
  // A variable that had no type may have gained one.
  for (const [address, { type }] of original)
    if (address.startsWith('variable.') && type === undefined) delete folded.get(address)?.type;
  if (!copy.state.inCode) original.delete('terraform.backend');
  // An argument that a call has gained must be what the called module took without it.
  for (const [address, body] of original) {
    if (!address.startsWith('module.')) continue;
    const gained = Object.keys(folded.get(address) ?? {}).filter((name) => !Object.hasOwn(body, name));
    for (const name of gained) {
      const usual = callDefault(copy, set.moduleDir, address, name);
      const call = usual && (await readModule(`module "it" {\n${name} = ${usual.code}\n}`, new Map()));
      Object.assign(body, call?.get('module.it'));
    }
  }
  const unmoved = removeInert(folded, original, running, set.copies);
  return [...unmoved, ...undeclaredIn(declared, copy, set.copies), ...differences(original, folded)];
}

function putBack(code: string, values: ReadonlyMap<string, Value | undefined>): string {
  return code
    .replace(
      /^[ \t]*[\w-]+ +=[ \t]*var\.(\p{ID_Continue}+)[ \t]*(?:(?:#|\/\/).*)?\n/gmu,
      (line, name: string) => (values.has(name) && !values.get(name) ? '' : line),
    )
    .replace(/\$\{var\.(\p{ID_Continue}+)\}/gu, (whole, name: string) => {
      const word = stringIn(values.get(name));
      return word !== undefined && PLAIN_WORD.test(word) ? word : whole;
    })
    .replace(/(?<![\p{ID_Continue}.-])var\.([\p{ID_Continue}-]+)/gu, (whole, name: string) => {
      const value = values.get(name);
      return value ? toHcl(value) : whole;
    });
}

function keepsLocation(
  copy: EnvCopy,
  backend: Backend | undefined,
  unstaged: (file: string) => string,
): boolean {
  const { type, settings } = copy.newState;
  if (backend?.type !== type) return false;
  if (type !== LOCAL)
    return toJson(objectValue(backend.settings)) === toJson(objectValue(engineSettings(type, settings)));
  return ['path', 'workspace_dir'].every((key) => {
    const file = stringIn(backend.settings.get(key));
    const place = file ? unstaged(file) : afterMove(copy, path.join(copy.dir, 'terraform.tfstate.d'));
    return place === stringIn(settings.get(key));
  });
}
