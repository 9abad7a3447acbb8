import { toJson } from '../../../hcl/values/json.ts';
import type { Value } from '../../../hcl/values/value.ts';

/** Whether the value reaches the engine intact as an input, which Terragrunt passes as text. */
export function travelsAsInput(value: Value): boolean {
  if (value.kind === 'null') return false;
  const json = toJson(value);
  if (json.length > 100_000 || json.includes('\\u0000')) return false;
  return value.kind === 'string' || !/[$%]\{|\d{16}|\\[bf]/.test(json);
}

/** The engine takes an input as plain text unless the variable's type says otherwise, and Terragrunt quotes no string. */
export function arrivesIntact(value: Value, type: string | undefined): boolean {
  if (!travelsAsInput(value)) return false;
  if (type === undefined) return value.kind === 'string';
  return value.kind === 'string' ? /^(string|number|bool)$/.test(type) : true;
}
