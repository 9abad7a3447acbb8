// Describes a checkout's public interface as plain statements, so that a release's can be held against today's.
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import path from 'node:path';
import { build } from 'rolldown';
import ts from 'typescript';
import { temporaryFolder } from '../support/index.ts';

export const distinct = (statements: string[]) => [...new Set(statements)].sort();

function sourcesBelow(folder: string): string[] {
  return readdirSync(folder, { recursive: true, encoding: 'utf8' })
    .filter((name) => /(?<!\.d)\.ts$/.test(name))
    .map((name) => path.join(folder, name));
}

/** The tables are found by their files' names, since folders move between releases. */
async function loadTables(checkout: string) {
  const contents = sourcesBelow(path.join(checkout, 'src/cli'))
    .filter((file) => /^(commands|flag|old-spellings)\.ts$/.test(path.basename(file)))
    .map((file) => `export * from ${JSON.stringify(file)};`)
    .join('');
  const [input, file] = ['tables.js', 'tables.cjs'].map((name) => path.join(temporaryFolder(), name));
  writeFileSync(input, contents);
  await build({
    input,
    platform: 'node',
    resolve: { mainFields: ['module', 'main'] },
    external: ['performance'],
    logLevel: 'silent',
    output: { file, format: 'cjs', codeSplitting: false },
  });
  return createRequire(file)(file);
}

/** By command: each spelling of each flag, its choices and its variables. Old spellings are under `old`. */
export async function commandLineOf(checkout: string) {
  const { COMMANDS, OLD_COMMANDS, OLD_FLAGS, envNames, flagName } = await loadTables(checkout);
  const commands = {};
  for (const [command, load] of COMMANDS) {
    const { flags, operands, passesThrough } = await load();
    commands[command] = distinct([
      ...(operands ? ['operands'] : []),
      ...(passesThrough ? ["another program's flags"] : []),
      ...Object.entries(flags).flatMap(([key, flag]) => {
        const name = `--${flagName(key)}`;
        return [
          flag.placeholder ? `${name} VALUE` : name,
          ...(flag.choices ?? []).map((choice) => `${name}=${choice}`),
          ...[flag.short ?? [], envNames(key, flag)].flat().map((other) => `${name} as ${other}`),
        ];
      }),
    ]);
  }
  const old = distinct([
    ...[...OLD_COMMANDS].map(([command, words]) => `${command} means ${words.join(' ')}`),
    ...[...OLD_FLAGS].flatMap(([key, { now, takesValue, env = [], negatedEnv }]) => {
      const name = `--terragrunt-${key}`;
      return [
        `${name}${takesValue ? ' VALUE' : ''} means ${now ? `--${now}` : 'nothing'}`,
        ...env.map((variable) => `${name} as ${variable}`),
        ...(negatedEnv ? [`${name} as ${negatedEnv}=false`] : []),
      ];
    }),
  ]);
  return { commands, old };
}

/** The environment variables that the code names, outside comments and types. */
export function variablesOf(checkout: string): string[] {
  return distinct(
    sourcesBelow(path.join(checkout, 'src')).flatMap((file) => {
      const found = [];
      const visit = (node: ts.Node) => {
        if (ts.isTypeNode(node) || ts.isInterfaceDeclaration(node)) return;
        const isKey = ts.isIdentifier(node) && isPropertyName(node);
        if (
          isKey ||
          ts.isStringLiteralLike(node) ||
          ts.isRegularExpressionLiteral(node) ||
          ts.isTemplateLiteralToken(node)
        )
          found.push(...(node.text.match(VARIABLE) ?? []));
        ts.forEachChild(node, visit);
      };
      visit(ts.createSourceFile(file, readFileSync(file, 'utf8'), ts.ScriptTarget.Latest, true));
      return found;
    }),
  );
}

const VARIABLE =
  /\b((TERRAFOLD|TERRAFORM|TERRAGRUNT|TG|TF|AWS|XDG|GIT|GITHUB|CI)_\w*[^\W_]|NETRC|NO_COLOR)\b/g;

const isPropertyName = ({ parent, pos }: ts.Node) =>
  (ts.isPropertyAccessExpression(parent) || ts.isPropertyAssignment(parent) || ts.isBindingElement(parent)) &&
  (parent.propertyName ?? parent.name).pos === pos;

/** Each export of the published declarations, with each member, parameter and alternative of its type. */
export function libraryOf(dist: string): string[] {
  const text = readFileSync(path.join(dist, 'index.d.mts'), 'utf8');
  const file = ts.createSourceFile('index.d.mts', text, ts.ScriptTarget.Latest, true);
  const members = (at: string, list) =>
    list.flatMap(({ name, questionToken, type }) =>
      statements(`${at}.${name?.getText() ?? '*'}${questionToken ? '?' : ''}`, type),
    );
  const statements = (at: string, node): string[] => {
    if (ts.isParenthesizedTypeNode(node)) return statements(at, node.type);
    if (node.types) return node.types.flatMap((part) => statements(at, part));
    if (ts.isTypeLiteralNode(node)) {
      const tag = node.members.find(({ name }) => name?.getText() === 'type');
      return members(tag ? `${at}<${tag.type.getText()}>` : at, node.members);
    }
    return [`${at}: ${node.getText()}`];
  };
  return distinct(
    file.statements.flatMap(({ name: { text: name }, heritageClauses = [], ...node }) => [
      ...heritageClauses.flatMap(({ types }) => types.map((type) => `${name} extends ${type.getText()}`)),
      ...members(name, node.members ?? node.parameters ?? []),
      ...(node.type ? statements(name, node.type) : []),
    ]),
  );
}

/** The path and type of each value in some JSON. */
export function keysOf(data: unknown, at = ''): string[] {
  if (data === null) return [`${at}: null`];
  if (typeof data !== 'object') return [`${at}: ${typeof data}`];
  if (Array.isArray(data)) return [`${at}: array`, ...data.flatMap((item) => keysOf(item, `${at}[]`))];
  return [`${at}: object`, ...Object.entries(data).flatMap(([key, value]) => keysOf(value, `${at}.${key}`))];
}

/** Each property and each allowed word of a JSON schema, also those that few runs give. */
export function keysInSchema(whole, schema = whole, at = '', followed = []): string[] {
  // A definition may refer to itself.
  if (followed.includes(schema.$ref)) return [];
  const inner = (part, place) => keysInSchema(whole, part, place, [followed, schema.$ref ?? []].flat());
  const target = schema.$ref
    ?.split('/')
    .slice(1)
    .reduce((part, key) => part[key], whole);
  const parts = [target ?? [], schema.allOf ?? [], schema.anyOf ?? [], schema.oneOf ?? []].flat();
  return [
    ...(schema.enum ?? []).map((word) => `${at} = ${word}`),
    ...(schema.required ?? []).map((key) => `${at}.${key} always`),
    ...parts.flatMap((part) => inner(part, at)),
    ...(schema.items ? inner(schema.items, `${at}[]`) : []),
    ...Object.entries(schema.properties ?? {}).flatMap(([key, part]) => [
      `${at}.${key}`,
      ...inner(part, `${at}.${key}`),
    ]),
  ];
}
