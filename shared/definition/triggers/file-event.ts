import * as z from "zod";
import { selection } from "./selection.ts";

export const fileEvent = z.strictObject({
  type: z.literal("file-event").describe("Runs once for each file that is created or changed."),
  ...selection,
});

export type FileEventTrigger = z.output<typeof fileEvent>;
