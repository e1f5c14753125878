import type { SQSBatchResponse } from "aws-lambda";
import { z } from "zod";
import type { Host } from "../shared/engine/host.ts";
import { wake } from "../shared/engine/wake.ts";
import { workBudget } from "./budget.ts";
import { type Handler, handler, reportFault } from "./handler.ts";

const sqsEvent = z.object({ Records: z.array(z.object({ messageId: z.string(), body: z.string() })) });
const recordKey = z.object({ partition: z.string(), sort: z.string() });

/** Works on a batch side by side, and names the messages that must be delivered again. */
export function workerHandler(host: Host): Handler<SQSBatchResponse> {
  return handler(host.telemetry, sqsEvent, async ({ Records }, invocation) => {
    const budget = workBudget(invocation);
    const batchItemFailures: SQSBatchResponse["batchItemFailures"] = [];
    await Promise.all(
      Records.map(async ({ messageId, body }) => {
        try {
          await wake(host, recordKey.parse(JSON.parse(body)), budget);
        } catch (error) {
          reportFault(host.telemetry, error, { record: body });
          batchItemFailures.push({ itemIdentifier: messageId });
        }
      }),
    );
    return { batchItemFailures };
  });
}
