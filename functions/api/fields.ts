import * as z from "zod";
import { DURATION_PATTERN, parseDuration } from "../../shared/values/duration.ts";

const LIMIT = "must be a whole number from 1 to 1000";
const DURATION = "must be a duration such as 500ms, 15s, 5m, 6h or 2d";

export const listQuery = z.object({
  limit: z.coerce.number(LIMIT).int(LIMIT).min(1, LIMIT).max(1000, LIMIT).default(50),
  cursor: z.string().max(2048).optional().describe("The `next` of the page before."),
});

export const duration = z.string(DURATION).regex(DURATION_PATTERN, DURATION).transform(parseDuration);

/** The engine checks it, with better messages than a schema here would give. */
export const definitionBody = z.unknown().meta({ type: "object", description: "An automation's definition." });

export const nothing = z.object({});
