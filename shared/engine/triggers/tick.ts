import type { Tick } from "../../ports/scheduler.ts";
import { MINUTE } from "../../values/duration.ts";
import { wakeFor } from "../due.ts";
import type { Budget, Host } from "../host.ts";
import { triggerKey, triggers } from "./record.ts";
import { attend } from "./wake.ts";

/** A tick is only a wake-up: the table decides whether to fire, and a schedule that disagrees with it is repaired. */
export async function onTick(host: Host, tick: Tick, budget: Budget): Promise<void> {
  const key = triggerKey(tick.life);
  const { current } = await triggers.update(host, key, (state) => {
    const armed = state?.armed;
    const agrees = armed === "unknown" || (armed?.startAt === tick.startAt && armed.everyMs === tick.everyMs);
    return state && !agrees ? { ...state, armed: "unknown" } : undefined;
  });
  if (!current) return host.scheduler.disarm({ automation: tick.automation, life: tick.life });

  const fireAt = await attend(host, current, budget);
  // The scheduler is only exact to the minute.
  const early = fireAt === undefined ? Infinity : fireAt - host.clock.now();
  if (early < Math.min(MINUTE, tick.everyMs)) await host.queue.send([wakeFor(key, early)]);
}
