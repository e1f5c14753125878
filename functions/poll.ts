import * as z from "zod";
import type { Host } from "../shared/engine/host.ts";
import { onTick } from "../shared/engine/triggers/tick.ts";
import type { Tick } from "../shared/ports/scheduler.ts";
import { workBudget } from "./budget.ts";
import { type Handler, handler } from "./handler.ts";

const tickEvent: z.ZodType<Tick> = z.object({
  automation: z.string(),
  life: z.string(),
  startAt: z.number(),
  everyMs: z.number(),
});

export function pollHandler(host: Host): Handler<void> {
  return handler(host.telemetry, tickEvent, async (tick, invocation) => {
    await onTick(host, tick, workBudget(invocation));
  });
}
