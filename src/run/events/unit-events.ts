import type { UnitConfig } from '../../config/load/unit.ts';
import type { Log } from '../../support/log.ts';
import type { Emit, Verdict } from './events.ts';
import type { Applied, UnitPlan } from './unit-plan.ts';

interface UnitEventOptions {
  /** Nobody has asked for this unit, so what is news elsewhere is only detail. */
  readonly quiet: boolean;
  /** Whether any report holds plans, whose own secrets it must hide. */
  readonly announcesSecrets: boolean;
}

/** What one unit tells the run. */
export class UnitEvents {
  constructor(
    private readonly unit: UnitConfig,
    private readonly emit: Emit,
    private readonly options: UnitEventOptions,
  ) {}

  readonly log: Log = (given, message) => {
    const level = this.options.quiet && given === 'info' ? 'debug' : given;
    this.emit({ type: 'message', unit: this.unit.dir, level, message });
  };

  mockUsed(dependency: string): void {
    this.emit({ type: 'mock-used', unit: this.unit.dir, dependency });
    this.log('info', `Using the mock_outputs of dependency "${dependency}"`);
  }

  /** `shownValues` is asked only where a report holds plans. */
  planned(plan: UnitPlan, shownValues?: () => UnitPlan['values']): void {
    const values = this.options.announcesSecrets ? shownValues?.() : undefined;
    this.emit({ type: 'unit-planned', unit: this.unit.dir, plan: values ? { ...plan, values } : plan });
  }

  applied(applied: Applied): void {
    this.emit({ type: 'unit-applied', unit: this.unit.dir, applied });
  }

  policyChecked(verdict: Verdict): void {
    this.emit({ type: 'policy-checked', unit: this.unit.dir, verdict });
  }

  /** A report reads them when it is written, so it gets those too that the config has yet to come across. */
  announceSecrets(): void {
    const { dir, secrets } = this.unit;
    this.emit({
      type: 'secrets-found',
      unit: dir,
      secrets: () => [...secrets.texts],
      keys: () => secrets.keys(),
    });
  }

  /** `find` may suspend. */
  async secretsFound(find: () => readonly string[]): Promise<void> {
    const secrets = this.options.announcesSecrets ? await this.unit.resolve(find) : [];
    if (secrets.length > 0) this.emit({ type: 'secrets-found', unit: this.unit.dir, secrets: () => secrets });
  }
}
