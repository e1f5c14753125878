import * as z from "zod";
import { interval, oneOf } from "../fields.ts";

/** The fields of a trigger that fires by interval or by calendar. */
export const timing = {
  every: interval.optional().describe("The interval, in whole minutes."),
  cron: z.string().optional().describe("Five-field Unix cron: minute, hour, day of month, month, day of week."),
  timezone: z.string().default("UTC").describe("The IANA time zone of cron, such as Europe/Berlin."),
};

export const everyOrCron = oneOf(["every", "cron"], { required: true });
