import type { SQSBatchResponse } from "aws-lambda";
import * as z from "zod";
import { reportFault } from "../shared/engine/faults.ts";
import type { Telemetry } from "../shared/ports/telemetry.ts";

export const sqsEvent = z.object({ Records: z.array(z.object({ messageId: z.string(), body: z.string() })) });

/** Works on a batch side by side, and names the messages that must be delivered again. */
export async function eachMessage(
  telemetry: Telemetry,
  { Records }: z.output<typeof sqsEvent>,
  work: (message: unknown) => Promise<void>,
): Promise<SQSBatchResponse> {
  const batchItemFailures: SQSBatchResponse["batchItemFailures"] = [];
  await Promise.all(
    Records.map(async ({ messageId, body }) => {
      try {
        await work(JSON.parse(body));
      } catch (error) {
        reportFault(telemetry, error, { record: body });
        batchItemFailures.push({ itemIdentifier: messageId });
      }
    }),
  );
  return { batchItemFailures };
}
