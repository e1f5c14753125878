import * as z from "zod";
import { startUpgrades } from "../shared/engine/admission/line-up.ts";
import type { Core } from "../shared/engine/host.ts";
import { reclaimRuns } from "../shared/engine/runs/heartbeat.ts";
import { sweep } from "../shared/engine/store/sweep.ts";
import { sweepBudget } from "./budget.ts";
import { type Handler, handler } from "./handler.ts";

interface SweepOptions {
  /** Must cover the time until the next sweep, or what falls due in between is woken late. */
  aheadMs: number;
  /** Set where workers have a heartbeat. */
  reclaims?: boolean;
}

export function sweeperHandler(core: Core, { aheadMs, reclaims }: SweepOptions): Handler<void> {
  return handler(core.telemetry, z.unknown(), async (_event, invocation) => {
    await startUpgrades(core);
    const budget = sweepBudget(invocation);
    await sweep(core, aheadMs, budget);
    if (reclaims) await reclaimRuns(core, budget);
  });
}
