import { ValueSection } from '../config/schema/file-sections.ts';
import { BACKEND_FILE } from '../config/schema/schema.ts';
import type { Section } from '../config/schema/section.ts';
import { entriesOf } from '../config/schema/setting.ts';
import { remoteStateOf } from '../config/tool.ts';
import { attributeLines, hclString, jsonAsHcl } from '../hcl/syntax/write.ts';
import { toJson } from '../hcl/values/json.ts';
import { sortedEntries } from '../hcl/values/order.ts';
import { type Entries, isMapping, isSequence, NULL } from '../hcl/values/value.ts';
import { Diagnostic } from '../support/diagnostic.ts';
import type { SourceRange } from '../support/source.ts';
import { without } from './common/settings.ts';
import { engineSettings } from './registry.ts';

/** A `remote_state` block. */
export interface Backend {
  readonly type: string;
  /** What the engine's backend takes: without the keys that only Terragrunt reads. */
  readonly settings: Entries;
  readonly encryption?: Entries;
  /** `remote_state.generate`. Without it, the settings go to `init` as arguments. */
  readonly file?: Section;
  readonly range: SourceRange;
}

export function backendOf(settings: Section): Backend | undefined {
  const block = remoteStateOf(settings);
  if (!block) return undefined;
  const type = block.string('backend');
  const generate = block.value('generate');
  const encryption = block.value('encryption');
  if (encryption && (!generate || entriesOf(encryption).get('key_provider')?.kind !== 'string')) {
    throw new Diagnostic({
      summary: generate ? 'encryption needs a key_provider' : 'encryption needs remote_state.generate',
      fix: generate
        ? 'Name one, as in key_provider = "pbkdf2".'
        : 'Add generate = { path = "backend.tf", if_exists = "overwrite_terragrunt" }. Without it the state would be written in the clear.',
      range: block.rangeOf('encryption'),
    });
  }
  return {
    type,
    settings: engineSettings(type, entriesOf(block.value('config'))),
    encryption: encryption && entriesOf(encryption),
    file:
      generate &&
      new ValueSection(BACKEND_FILE, '', block.rangeOf('generate'), 'remote_state.generate', generate),
    range: block.range,
  };
}

/** By type of backend, the setting that engines take only as a nested block. */
const BLOCK_SETTINGS = new Map([
  ['remote', 'workspaces'],
  ['kubernetes', 'exec'],
  ['cos', 'assume_role'],
  ['oss', 'assume_role'],
]);

export function backendArguments({ type, settings, range }: Backend): string[] {
  const nested = BLOCK_SETTINGS.get(type);
  if (nested && (settings.get(nested) ?? NULL).kind !== 'null') {
    throw new Diagnostic({
      summary: `${nested} needs remote_state.generate`,
      detail: `It is a block of the "${type}" backend, and no argument of init can set a block.`,
      fix: 'Add generate = { path = "backend.tf", if_exists = "overwrite_terragrunt" }, or move it into the module.',
      range,
    });
  }
  return sortedEntries(settings)
    .filter(([, value]) => value.kind !== 'null')
    .map(
      ([name, value]) =>
        `-backend-config=${name}=${value.kind === 'string' ? value.value : jsonAsHcl(toJson(value))}`,
    );
}

/** A `terraform` block that configures the backend, and any encryption. */
export function backendCode({ type, settings, encryption }: Omit<Backend, 'range'>): string {
  return `terraform {\nbackend ${hclString(type)} {\n${settingsCode(type, settings)}}\n${encryption ? encryptionCode(encryption) : ''}}\n`;
}

function settingsCode(type: string, settings: Entries): string {
  const name = BLOCK_SETTINGS.get(type);
  const value = name && settings.get(name);
  if (!name || !value) return attributeLines(settings);
  const bodies = (isSequence(value) ? value.items : [value]).filter(({ kind }) => kind !== 'null');
  // The engine says what is wrong with any other value.
  if (!bodies.every(isMapping)) return attributeLines(settings);
  const blocks = bodies.map((body) => `${name} {\n${attributeLines(entriesOf(body))}}\n`);
  return attributeLines(without(settings, [name])) + blocks.join('');
}

function encryptionCode(encryption: Entries): string {
  const provider = encryption.get('key_provider');
  const name = provider?.kind === 'string' ? provider.value : '';
  const settings = new Map([...encryption].filter(([key]) => key !== 'key_provider'));
  return [
    'encryption {',
    `key_provider ${hclString(name)} "default" {\n${attributeLines(settings)}}`,
    `method "aes_gcm" "default" {\nkeys = key_provider.${name.replace(/[^\w-]/g, '_')}.default\n}`,
    'state {\nmethod = method.aes_gcm.default\n}',
    'plan {\nmethod = method.aes_gcm.default\n}',
    '}\n',
  ].join('\n');
}
