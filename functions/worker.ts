import type { SQSBatchResponse } from "aws-lambda";
import * as z from "zod";
import type { Host } from "../shared/engine/host.ts";
import { wake } from "../shared/engine/wake.ts";
import { workBudget } from "./budget.ts";
import { type Handler, handler } from "./handler.ts";
import { eachMessage, sqsEvent } from "./sqs-batch.ts";

const recordKey = z.object({ partition: z.string(), sort: z.string() });

export function workerHandler(host: Host): Handler<SQSBatchResponse> {
  return handler(host.telemetry, sqsEvent, (event, invocation) => {
    const budget = workBudget(invocation);
    return eachMessage(host.telemetry, event, (message) => wake(host, recordKey.parse(message), budget));
  });
}
