import * as z from "zod";
import { DAY, DURATION_PATTERN, formatDuration, MINUTE, parseDuration } from "../values/duration.ts";
import { ERROR_KINDS } from "../values/failure.ts";
import type { Json } from "../values/json.ts";

/** The names that an expression can read at some place, beside those of the place around it. */
export type Reads = readonly string[];

/** How the strings of a field are read, and what they can see. The checks of expressions walk the schema for these. */
export const languages = z.registry<{ as: "expression" | "template"; adds?: Reads }>();

export const MESSAGE: Reads = ["body", "headers", "status"];

export function expression(adds: Reads = []): z.ZodString {
  return z.string().min(1).register(languages, { as: "expression", adds });
}

export function template(adds: Reads = []): z.ZodString {
  return z.string().register(languages, { as: "template", adds });
}

/** Any value. The strings in it are templates. */
export const templated = z.unknown().register(languages, { as: "template" }) as z.ZodType<Json>;

/** A template that may also be written as a bare number or boolean, as header values often are. */
export const scalarTemplate = z
  .union([z.string(), z.number(), z.boolean()])
  .transform(String)
  .register(languages, { as: "template" });

export function duration(min: number, max: number) {
  const range = `from ${formatDuration(min)} to ${formatDuration(max)}`;
  const error = (issue: { input?: unknown }): string =>
    `${issue.input === undefined ? "is required:" : "must be"} a duration ${range}, written like 500ms, 15s, 5m, 6h or 2d`;
  return z
    .string({ error })
    .regex(DURATION_PATTERN, { error })
    .transform(parseDuration)
    .refine((ms) => ms >= min && ms <= max, { error: `must be ${range}`, abort: true });
}

export const interval = duration(MINUTE, 365 * DAY).refine((ms) => ms % MINUTE === 0, "must be whole minutes");

export const errorKind = z.enum(ERROR_KINDS);

export const SECRET_NAME = /^[A-Za-z_][A-Za-z0-9_]{0,127}$/;

export const headerName = z
  .string()
  .regex(/^[!#$%&'*+.^_`|~0-9A-Za-z-]+$/, "must be a header name: letters, digits and -, with no space or colon");

/** A check that an object has one of `keys` at most or, if `required`, exactly one. */
export function oneOf(keys: readonly string[], { required }: { required: boolean }) {
  return (value: Record<string, unknown>, context: z.RefinementCtx): void => {
    const [first, second] = keys.filter((key) => value[key] !== undefined);
    const choice = `one of ${keys.join(", ")}`;
    if (second)
      context.addIssue({ code: "custom", path: [second], message: `cannot go with ${first}: give ${choice}` });
    if (!first && required) context.addIssue({ code: "custom", message: `needs ${choice}` });
  };
}
