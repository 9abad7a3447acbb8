import { readdirSync, readFileSync } from 'node:fs';
import { isBuiltin } from 'node:module';
import path from 'node:path';
import ts from 'typescript';
import { beforeAll, expect, test } from 'vitest';
import manifest from '../../package.json';
import { projectRoot } from '../../scripts/bundle.js';
import { cliPath, describeWith, sandbox, useMoto } from '../support/index.ts';

const packageOf = (specifier: string) => /^(@[^/]+\/)?[^/]+/.exec(specifier)[0];
const distinct = (names: string[]) => [...new Set(names)].sort();

function importsIn(node: ts.Node, found: string[] = []): string[] {
  const isCall =
    ts.isCallExpression(node) &&
    (node.expression.kind === ts.SyntaxKind.ImportKeyword || node.expression.text === 'require');
  const named = isCall ? node.arguments[0] : node.moduleSpecifier;
  if (named) found.push((ts.isAsExpression(named) ? named.expression : named).text);
  ts.forEachChild(node, (child) => void importsIn(child, found));
  return found;
}

/** What the files below a folder import from packages. */
function importedBelow(folder: string, name: RegExp): string[] {
  return readdirSync(folder, { recursive: true, encoding: 'utf8' })
    .filter((file) => name.test(file))
    .flatMap((file) =>
      importsIn(
        ts.createSourceFile(file, readFileSync(path.join(folder, file), 'utf8'), ts.ScriptTarget.Latest),
      ),
    )
    .filter((specifier) => !specifier.startsWith('.') && !isBuiltin(specifier));
}

/** Runs a module where it finds our packages, with Node's own loader, which lends no names as vitest's does. */
function runModule(code: string) {
  return sandbox().exec(process.execPath, ['--input-type=module', '-e', code], { cwd: projectRoot });
}

let dist: string;
beforeAll(async () => {
  dist = path.dirname(await cliPath());
});

test('the dependencies are exactly the packages that the source imports', () => {
  const imported = importedBelow(path.join(projectRoot, 'src'), /\.ts$/);
  expect(distinct(imported.map(packageOf))).toEqual(Object.keys(manifest.dependencies));
});

test('the CLI holds a copy of each dependency with an exact version, with its licence, and imports the others', () => {
  const declared = Object.entries(manifest.dependencies);
  const copied = declared.filter(([, version]) => /^\d/.test(version));
  const others = declared.filter((entry) => !copied.includes(entry)).map(([name]) => name);
  expect(distinct(importedBelow(dist, /\.js$/).map(packageOf))).toEqual(others);

  const notices = readFileSync(path.join(dist, 'THIRD-PARTY-NOTICES.txt'), 'utf8');
  expect(copied.map(([name]) => name)).toContain('execa');
  for (const [name, version] of copied) expect(notices).toContain(`\n${name} ${version} (`);
});

test('whatever the CLI loads with require() is CommonJS, which every supported Node.js can load so', async () => {
  const folder = path.join(dist, 'cli');
  const code = readdirSync(folder)
    .map((name) => readFileSync(path.join(folder, name), 'utf8'))
    .join('');
  const required = distinct([...code.matchAll(/\brequire\(\s*"([^."][^"]*)"\)/g)].map(([, name]) => name));
  expect(required).toContain('commander');
  const args = [
    '--no-experimental-require-module',
    '-e',
    `${JSON.stringify(required)}.forEach((name) => require(name))`,
  ];
  expect(await sandbox().exec(process.execPath, args, { cwd: projectRoot })).toMatchObject({ exitCode: 0 });
});

test('the lock file names no registry', () => {
  expect(readFileSync(path.join(projectRoot, 'package-lock.json'), 'utf8')).not.toContain('"resolved"');
});

test('every name that the source takes from a package is there for Node.js', async () => {
  const chunks = readdirSync(path.join(dist, 'chunks')).map((name) => path.join(dist, 'chunks', name));
  const wanted = [];
  for (const file of readdirSync(path.join(projectRoot, 'src'), { recursive: true, encoding: 'utf8' })) {
    if (!file.endsWith('.ts')) continue;
    const text = readFileSync(path.join(projectRoot, 'src', file), 'utf8');
    for (const [, names, from] of text.matchAll(/const \{([^}]+)\} =\s+\(?await import\('([^.][^']*)'/g))
      wanted.push(...names.split(',').map((name) => [from, name.split(':')[0].trim()]));
  }
  expect(wanted).toContainEqual(['@cdktf/hcl2json', 'parse']);
  // A static import of a missing name fails as its chunk loads. A dynamic one gives undefined.
  const check = `for (const chunk of ${JSON.stringify(chunks)}) await import(chunk);
    for (const [from, name] of ${JSON.stringify(wanted)})
      if (name && !(name in await import(from))) console.log(from, name);`;
  expect(await runModule(check)).toEqual({ exitCode: 0, stdout: '', stderr: '' });
});

test('hcl2json finds its WebAssembly', async () => {
  const box = sandbox({
    'dev/main.tf': 'resource "terraform_data" "a" {}',
    'prod/main.tf': 'resource "terraform_data" "a" {}',
  });
  expect(await box.run(['migrate'])).toMatchObject({
    exitCode: 0,
    stdout: expect.stringContaining('equals each original'),
  });
});

describeWith(['moto'], 'the AWS SDK, as the built CLI loads it', () => {
  const moto = useMoto();

  test('finds credentials in a profile and calls a service', async () => {
    const box = sandbox({
      credentials: '[default]\naws_access_key_id = a\naws_secret_access_key = b\n',
      'terragrunt.hcl': 'inputs = { account = get_aws_account_id() }',
    });
    const env = {
      ...moto.env,
      AWS_ACCESS_KEY_ID: undefined,
      AWS_SECRET_ACCESS_KEY: undefined,
      AWS_SHARED_CREDENTIALS_FILE: box.path('credentials'),
    };
    const { exitCode, stdout, stderr } = await box.run(['render', '--json'], { env });
    expect({ exitCode, stderr }).toEqual({ exitCode: 0, stderr: '' });
    expect(JSON.parse(stdout).inputs).toEqual({ account: '123456789012' });
  });
});
