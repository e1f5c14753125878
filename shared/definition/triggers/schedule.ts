import * as z from "zod";
import { everyOrCron, timing } from "./timing.ts";

export const schedule = z
  .strictObject({ type: z.literal("schedule").describe("Runs at set times, with an empty item."), ...timing })
  .superRefine(everyOrCron);

export type ScheduleTrigger = z.output<typeof schedule>;
