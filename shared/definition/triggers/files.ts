import * as z from "zod";
import { DAY } from "../../values/duration.ts";
import { duration } from "../fields.ts";
import { selection } from "./selection.ts";
import { everyOrCron, timing } from "./timing.ts";

export const files = z
  .strictObject({
    type: z.literal("files").describe("Lists a folder at set times, and makes one run of its files."),
    ...timing,
    ...selection,
    minAge: duration(0, 3650 * DAY)
      .optional()
      .describe("Takes only files that have not changed for this long. Default on SFTP: 1m."),
    select: z.enum(["all", "new"]).default("all").describe("new takes each version of a file once."),
  })
  .superRefine(everyOrCron);

export type FilesTrigger = z.output<typeof files>;
