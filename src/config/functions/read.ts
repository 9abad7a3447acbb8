import path from 'node:path';
import { defineFunction } from '../../hcl/eval/function.ts';
import { param } from '../../hcl/eval/param.ts';
import type { HclFunction } from '../../hcl/eval/scope.ts';
import { textFunction } from '../../hcl/functions/result.ts';
import type { Body } from '../../hcl/syntax/ast.ts';
import { toJson } from '../../hcl/values/json.ts';
import { ANY } from '../../hcl/values/type.ts';
import { objectValue, type Value } from '../../hcl/values/value.ts';
import { readVariables } from '../../module/tfvars.ts';
import { Diagnostic } from '../../support/diagnostic.ts';
import { remember } from '../../support/memo.ts';
import type { SourceRange } from '../../support/source.ts';
import { isConstant } from '../load/calls.ts';
import type { ConfigFile } from '../load/config-file.ts';
import { configValue } from '../load/config-value.ts';
import { suggestPath } from '../../support/fs/suggest-path.ts';
import { readValues, VALUES_NAME } from '../load/values-file.ts';
import { hasStackSyntax } from '../schema/stack-schema.ts';
import { stackValue } from '../stacks/stack.ts';
import type { TerragruntFunction } from './table.ts';

/** By syntax tree, so that a rewritten file has a new entry. */
const constantValues = new WeakMap<Body, Value | undefined>();

const READ_SIGNATURE = {
  params: [param.string('path'), param.optional(param.value('default', { nullable: true, reach: 'none' }))],
  returns: ANY,
} as const;

const readConfig: TerragruntFunction = ({ file }) => {
  const bound: HclFunction = (call) =>
    defineFunction({
      params: READ_SIGNATURE.params,
      returns: READ_SIGNATURE.returns,
      run: (location, fallback) => {
        const target = file.unit.loader.resolve(file.dir, location);
        const configPath = file.unit.loader.configAt(target);
        if (configPath) return read(file, configPath, call.range);
        file.unit.filesRead.add(target);
        if (fallback) return fallback;
        throw new Diagnostic({
          summary: `There is no config file at ${target}`,
          fix: suggestPath(file.dir, target) ?? 'Correct the path, or give a default as the second argument.',
        });
      },
    })(call);
  bound.signature = READ_SIGNATURE;
  return bound;
};

export const READ_FUNCTIONS: Readonly<Record<string, TerragruntFunction>> = {
  read_terragrunt_config: readConfig,
  read_config: readConfig,
  read_tfvars_file: ({ file }) =>
    textFunction(['path'], (location) => {
      const target = path.resolve(file.dir, location);
      file.unit.filesRead.add(target);
      return toJson(objectValue(readVariables(target, file.unit.loader.readHcl(target))));
    }),
  mark_as_read: ({ file }) =>
    textFunction(['path'], (location) => {
      file.unit.filesRead.add(path.resolve(file.dir, location));
      return location;
    }),
};

function read(reader: ConfigFile, configPath: string, range: SourceRange): Value {
  const { unit } = reader;
  if (configPath.endsWith(path.sep + VALUES_NAME)) return readValues(reader, configPath);
  const chain = [configPath];
  for (let link: ConfigFile | undefined = reader; link; link = link.origin?.by) {
    chain.unshift(link.path);
    if (link.path === configPath)
      throw new Diagnostic({
        summary: `A file reads itself: ${chain.join(' → ')}`,
        fix: 'Within a file, use local.NAME. Move what several files share into one that reads none of them.',
      });
  }
  const file = unit.openFile(configPath, { kind: 'read', by: reader, range });
  const valueOf = (eagerly: boolean): Value => {
    if (eagerly) file.evaluateLocals();
    return hasStackSyntax(configPath) ? stackValue(file) : configValue(file, true);
  };
  if (file.autoinclude()) return valueOf(unit.context.readOutputs !== undefined);
  const shared = remember(constantValues, file.body, () =>
    isConstant(file.body) ? valueOf(true) : undefined,
  );
  return shared ?? valueOf(unit.context.readOutputs !== undefined);
}
