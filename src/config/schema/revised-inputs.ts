import type { Value } from '../../hcl/values/value.ts';
import { Section } from './section.ts';
import type { Setting } from './setting.ts';

/** A unit's settings, with other `inputs` than its config gives. */
export class RevisedInputs extends Section {
  constructor(
    private readonly base: Section,
    private readonly revise: (inputs: Value) => Value,
  ) {
    super(base.schema, base.name, base.range);
  }

  declares(name: string): boolean {
    return this.base.declares(name);
  }

  setting(name: string): Setting | undefined {
    const setting = this.base.setting(name);
    return setting && name === 'inputs'
      ? { layers: setting.layers, value: this.revise(setting.value) }
      : setting;
  }

  blocks(type: string): readonly Section[] {
    return this.base.blocks(type);
  }
}
