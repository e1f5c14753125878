import * as z from "zod";
import { ERROR_KINDS } from "../values/failure.ts";

const time = z.iso.datetime();
const count = z.int().nonnegative();

const AUTOMATION_STATES = ["active", "paused", "stopped"] as const;
export const OPERATION_STATUSES = ["success", "skipped", "failure", "blocked", "pending"] as const;
export const RUN_STATUSES = [
  "queued",
  "running",
  "held",
  "success",
  "partial_failure",
  "failure",
  "filtered",
  "canceled",
] as const;

const errorInfo = z.object({ kind: z.enum(ERROR_KINDS), message: z.string(), status: z.int().optional() });

const counts = z.record(z.enum(OPERATION_STATUSES), count);

export const automationResource = z
  .object({
    id: z.string(),
    version: z.int(),
    definition: z.record(z.string(), z.unknown()).describe("As it was applied, with no defaults filled in."),
    state: z.enum(AUTOMATION_STATES),
    stateSince: time,
    penalty: z.object({ points: count, level: count, delaySeconds: count }),
    held: count.describe("Runs that wait for the automation to be resumed."),
    nextFireAt: time.nullable(),
    nextTrialAt: time.nullable().describe("When `penalty.autoResume` next tries a stopped automation."),
    webhookUrl: z.string().nullable(),
    lastError: z
      .object({ kind: z.enum(ERROR_KINDS), message: z.string(), at: time, step: z.string().nullable() })
      .nullable()
      .describe("`step` is null if the trigger failed."),
  })
  .meta({ id: "Automation" });

export const historyResource = z
  .object({ at: time, points: count, state: z.enum(AUTOMATION_STATES), cause: z.string(), run: z.string().nullable() })
  .meta({ id: "HistoryEntry" });

export const runResource = z
  .object({
    id: z.string(),
    label: z.string().nullable(),
    status: z.enum(RUN_STATUSES),
    retryNumber: count,
    retryOf: z.string().nullable(),
    retriedBy: z.string().nullable().describe("Null on the newest run of a chain."),
    retryAt: time.nullable(),
    createdAt: time,
    finishedAt: time.nullable(),
    waitingUntil: time.nullable().describe("When a run that waits for a step's retry or rate goes on."),
    deadLettered: z.boolean().describe("It kept crashing workers, and waits for `mulligan redrive`."),
    error: errorInfo.nullable().describe("Why there is no plan: the listing, the filter or the key failed."),
    firstFailure: errorInfo.extend({ step: z.string() }).nullable(),
    counts,
  })
  .meta({ id: "Run" });

export const runDetailResource = runResource
  .extend({
    item: z.unknown().describe("Null for a listing, whose files are in the run log."),
    steps: z.array(z.object({ id: z.string(), action: z.string(), needs: z.array(z.string()), counts })),
    chain: z.array(runResource).describe("Every run of the chain, oldest first."),
  })
  .meta({ id: "RunDetail" });

export const operationResource = z
  .object({
    step: z.string(),
    file: z.string().nullable(),
    element: count.nullable().describe("The position in the step's `each`."),
    status: z.enum(OPERATION_STATUSES),
    attempts: count,
    nextAttemptAt: time.nullable(),
    output: z.unknown(),
    error: errorInfo.nullable(),
  })
  .meta({ id: "Operation" });

export type AutomationResource = z.infer<typeof automationResource>;
export type HistoryResource = z.infer<typeof historyResource>;
export type RunResource = z.infer<typeof runResource>;
export type RunDetailResource = z.infer<typeof runDetailResource>;
export type OperationResource = z.infer<typeof operationResource>;

export interface ListQuery {
  limit: number;
  cursor?: string;
}

/** A filtered page may be short, even empty, while `next` is set. */
export interface List<Item> {
  items: Item[];
  next: string | null;
}
