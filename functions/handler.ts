import middy from "@middy/core";
import type { Context } from "aws-lambda";
import type { z } from "zod";
import { reportFault } from "../shared/engine/faults.ts";
import type { Telemetry } from "../shared/ports/telemetry.ts";
import type { Invocation } from "./budget.ts";

export type Handler<Result> = (event: unknown, invocation: Invocation) => Promise<Result>;

/** A Lambda handler that parses its event. A fault is logged, and then answered by `recover` or thrown on. */
export function handler<Event, Result>(
  telemetry: Telemetry,
  schema: z.ZodType<Event>,
  handle: (event: Event, invocation: Invocation) => Promise<Result>,
  recover?: () => Result,
): Handler<Result> {
  // Budgets end the work in good time. Middy's own early timeout would abandon it halfway.
  const wrapped = middy<unknown, Result>({ timeoutEarlyInMillis: 0 })
    .onError(({ error }) => {
      reportFault(telemetry, error);
      return recover?.();
    })
    .handler((event: unknown, context: Context) => handle(schema.parse(event), context));
  return (event, invocation) => wrapped(event, invocation as Context);
}
