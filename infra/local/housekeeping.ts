import type { Invocation } from "../../functions/budget.ts";
import { sweeperHandler } from "../../functions/sweeper.ts";
import type { ClockMark } from "../../shared/adapters/local/clock-mark.ts";
import type { Dispatcher } from "../../shared/adapters/local/dispatcher.ts";
import type { SqliteTable } from "../../shared/adapters/local/table.ts";
import type { Timers } from "../../shared/adapters/local/timers.ts";
import { startUpgrades } from "../../shared/engine/admission/line-up.ts";
import { reportFault } from "../../shared/engine/faults.ts";
import type { Core } from "../../shared/engine/host.ts";
import { dueTime, IN_HAND_MS } from "../../shared/engine/store/due.ts";
import { nextDue, wakeUnfinished } from "../../shared/engine/store/sweep.ts";
import { HOUR, SECOND } from "../../shared/values/duration.ts";
import { Chore } from "./chore.ts";

const EXPIRY_BATCH = 200;

/** Does what AWS does by itself or by a rule: keeps the queue, runs the sweeper and removes expired rows. */
export function startHousekeeping(
  core: Core & { table: SqliteTable },
  mark: ClockMark,
  timers: Timers,
  dispatcher: Dispatcher,
  invocation: Invocation,
): void {
  const { clock, table } = core;
  const chore = (name: string, run: () => Promise<void>): Chore => new Chore(timers, dispatcher, name, run);
  const logged = <Result>(work: Promise<Result>): Promise<Result> =>
    work.catch((error: unknown) => {
      reportFault(core.telemetry, error);
      throw error;
    });

  const sweep = sweeperHandler(core, { aheadMs: 0 });
  const sweeper = chore("sweep", async () => {
    const startedAt = clock.now();
    await sweep({}, invocation);
    const next = await logged(nextDue(core));
    // What a sweep could not move on must not keep it spinning.
    if (next !== null) sweeper.runBy(next > startedAt ? next : clock.now() + SECOND);
  });
  table.onWritten = ({ indexes: { due } }) => {
    mark.advance();
    if (due) sweeper.runBy(dueTime(due.sort));
  };

  const expiry = chore("expire", async () => {
    const removed = await logged(table.removeExpired(clock.now(), EXPIRY_BATCH));
    expiry.runBy(clock.now() + (removed === EXPIRY_BATCH ? 0 : HOUR));
  });

  const forgetSetBack = chore("mark", () => logged(mark.reset()));
  const recovery = chore("recover", async () => {
    // Any due time may be one that a clock which ran ahead gave, so each record must work out its own again.
    // The mark stays until they have, since a crash meanwhile loses the queue.
    const wasSetBack = mark.isAhead;
    await logged(startUpgrades(core));
    await logged(wakeUnfinished(core, wasSetBack ? Infinity : IN_HAND_MS));
    if (wasSetBack) forgetSetBack.runBy(clock.now() + IN_HAND_MS);
    sweeper.runBy(clock.now());
    expiry.runBy(clock.now());
  });
  recovery.runBy(clock.now());
  timers.onSetBack = () => recovery.runBy(clock.now());
}
