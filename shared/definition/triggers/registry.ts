import * as z from "zod";
import { fileEvent } from "./file-event.ts";
import { files } from "./files.ts";
import { manual } from "./manual.ts";
import { poll } from "./poll.ts";
import { schedule } from "./schedule.ts";
import { webhook } from "./webhook.ts";

export const trigger = z.discriminatedUnion("type", [webhook, poll, schedule, files, fileEvent, manual]);

export type Trigger = z.output<typeof trigger>;
