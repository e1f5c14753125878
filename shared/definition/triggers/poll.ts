import * as z from "zod";
import type { Json } from "../../values/json.ts";
import { expression, interval, MESSAGE, seeing } from "../fields.ts";
import { request } from "../request.ts";

const POSITION = ["cursor", "page"];
const ANSWER = [...MESSAGE, ...POSITION];

export const poll = z.strictObject({
  type: z.literal("poll").describe("Asks a URL at an interval, and runs once for each new item."),
  every: interval.describe("The interval, in whole minutes."),
  request: seeing(POSITION, request).describe("What to ask. It can read cursor and page."),
  format: z
    .enum(["json", "xml", "feed", "csv", "text"])
    .optional()
    .describe("How to read the body. Default: by its content type."),
  charset: z
    .string()
    .refine(isCharset, "must be a character set, such as utf-8, windows-1252 or utf-16le")
    .optional()
    .describe("The body's character set. Default: as its content type says."),
  items: expression(ANSWER)
    .optional()
    .describe("The items in an answer. Default: a feed's entries, an array's elements, otherwise the body."),
  key: expression(["item", ...ANSWER])
    .optional()
    .describe("An item's identity. Default: item.id, otherwise a hash of the item."),
  firstPoll: z
    .enum(["baseline", "run"])
    .default("baseline")
    .describe("Whether the items of the first poll start runs."),
  cursor: expression(ANSWER).optional().describe("The position to save for the next poll."),
  initialCursor: (z.unknown() as z.ZodType<Json>).optional().describe("The position before one is saved."),
  next: expression(ANSWER).optional().describe("The next page's URL, or the value of page in the next request."),
  newestFirst: z.boolean().default(false).describe("Ends paging at a page that holds nothing new."),
});

export type PollTrigger = z.output<typeof poll>;

function isCharset(name: string): boolean {
  try {
    new TextDecoder(name);
    return true;
  } catch {
    return false;
  }
}
