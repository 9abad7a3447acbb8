import { defineFunction } from '../../hcl/eval/function.ts';
import { spendOnReading } from '../../hcl/eval/limits.ts';
import { asMapping, param, type Param } from '../../hcl/eval/param.ts';
import { spend } from '../../hcl/eval/steps.ts';
import { ANY } from '../../hcl/values/type.ts';
import { objectValue, type Value } from '../../hcl/values/value.ts';
import { mergeValues } from '../schema/merge.ts';
import type { TerragruntFunction } from './table.ts';

const EMPTY: Value = objectValue(new Map());

const layer: Param<Value> = {
  ...param.value('map', { reach: 'surface', nullable: true }),
  read: (value) => (value.kind === 'null' ? EMPTY : asMapping(value)),
};

/** Merges as an include with `merge_strategy = "deep"` merges inputs. */
export const deepMerge: TerragruntFunction = () =>
  defineFunction({
    params: [],
    variadic: layer,
    returns: ANY,
    run: (layers) =>
      layers.reduce((base, over) => {
        spend(10);
        spendOnReading(over);
        return mergeValues(base, over, 'deep');
      }, EMPTY),
  });
