import type { Key } from "../../ports/table.ts";
import { askLines } from "../admission/ask.ts";
import { currentOrdering } from "../admission/reorder.ts";
import { ownerOf } from "../automations/record.ts";
import type { Budget, Host } from "../host.ts";
import type { Stored } from "../store/records.ts";
import { workOn } from "./execute/work.ts";
import { eraseRun, expireRun } from "./expiry.ts";
import { next } from "./next.ts";
import { flushOutbox } from "./outbox.ts";
import { isInHand, runs } from "./record.ts";
import { retry } from "./retry/retry.ts";
import { type Run, runId } from "./run.ts";
import { transition } from "./state.ts";

/** Reads a run and does what `next` says, until it has been worked on or has to wait. */
export async function advanceRun(host: Host, key: Key, budget: Budget): Promise<void> {
  let stored: Stored<Run> | null = await runs.get(host, key);
  for (let isFirstLook = true; stored; isFirstLook = false) {
    const run: Run = stored.value;
    if (isInHand(host, run)) return;
    const automation = await ownerOf(host, run);
    if (!automation) return eraseRun(host, stored);

    const move = next(run, automation, host.clock.now(), host.settings);
    switch (move.type) {
      case "work":
        if (!budget.isolate || !mayHaveCrashed(run)) return workOn(host, stored, automation, budget);
        if (!(await budget.isolate())) return runs.wake(host, stored);
        // What was read before that wait may be out of date.
        return advanceRun(host, key, { ...budget, isolate: undefined });
      case "retry":
        return void (await retry(host, automation, stored, { by: "timer" }));
      case "expire":
        return expireRun(host, stored);
      case "flush":
        stored = await flushOutbox(host, stored);
        break;
      case "ask_lines":
        stored = await askLines(host, stored, automation);
        break;
      case "rekey": {
        const ordering = await currentOrdering(host, run, automation);
        const rekeyed = transition(run, { type: "rekeyed", ordering, epoch: automation.orderEpoch }, host.clock.now());
        stored = (await runs.save(host, key, rekeyed as Run, stored)).current;
        break;
      }
      case "apply": {
        const saved = await runs.save(host, key, transition(run, move.event, host.clock.now()) as Run, stored);
        if (saved.written && move.event.type === "dead_lettered") announceDeadLetter(host, run);
        stored = saved.current;
        break;
      }
      case "rest":
        // Failing is what moves the message to the dead-letter queue, where the alarm is.
        if (run.state.phase === "dead_letter")
          throw new Error(`Run ${runId(run)} of ${run.automation} waits for a redrive.`);
        return isFirstLook ? runs.rest(host, stored) : runs.wake(host, stored);
    }
  }
}

/** Its last worker died or failed. Only when it is worked on alone does a further crash say that it is to blame. */
function mayHaveCrashed({ state, workers }: Run): boolean {
  return state.phase === "running" || workers.consecutiveCrashes !== undefined;
}

function announceDeadLetter({ telemetry }: Host, run: Run): void {
  const message = `${run.workers.consecutiveCrashes} workers in a row failed on this run. It waits for "mulligan redrive".`;
  telemetry.emit("run.dead_lettered", { automation: run.automation, run: runId(run), message });
}
