import * as z from "zod";
import { ERROR_KINDS } from "../values/failure.ts";

const time = z.iso.datetime();
const count = z.int().nonnegative();

const AUTOMATION_STATES = ["active", "paused", "stopped"] as const;
export const OPERATION_STATUSES = ["success", "skipped", "failure", "blocked", "pending"] as const;
export const RUN_STATUSES = [
  "queued",
  "running",
  "waiting",
  "held",
  "success",
  "partial_failure",
  "failure",
  "filtered",
  "superseded",
  "canceled",
] as const;

/** A time, a callback, or the next round of a `repeat`. */
const AWAITED = ["time", "callback", "round"] as const;

/** Worst first. */
export const HEALTH_STATUSES = [
  "missing_secret",
  "needs_login",
  "stopped",
  "stuck",
  "unresolved",
  "trigger_failing",
  "missing",
  "paused",
  "retrying",
  "releasing",
  "ok",
] as const;

const errorInfo = z.object({ kind: z.enum(ERROR_KINDS), message: z.string(), status: z.int().optional() });

const headers = z.record(z.string(), z.union([z.string(), z.array(z.string())]));

const counts = z.record(z.enum(OPERATION_STATUSES), count);

const bulkResource = z
  .object({
    action: z.enum(["retry", "dismiss"]),
    state: z.enum(["working", "done", "gave_up"]).describe("It gives up after 20 retries in a row have failed."),
    requestedAt: time,
    finishedAt: time.nullable(),
    total: count.nullable().describe("About how many failed runs it has to look at. Unknown with `since` or `cause`."),
    underWay: count,
    succeeded: count,
    failed: count,
    queued: count.describe("Retries that wait behind another event, and go on by themselves."),
    dismissed: count,
    overtaken: count.describe("Passed over, because a later event about the same thing has gone ahead."),
    unrepeatable: count.describe("Passed over, because an unrepeatable call may have arrived."),
  })
  .describe("The latest bulk retry or dismissal.");

export const automationResource = z
  .object({
    id: z.string(),
    instance: z.string().describe("Tells it from a deleted automation of the same id."),
    version: z.int(),
    definition: z.record(z.string(), z.unknown()).describe("As it was applied, with no defaults filled in."),
    state: z.enum(AUTOMATION_STATES),
    stateSince: time,
    penalty: z.object({ points: count, level: count, delaySeconds: count }),
    health: z.object({
      status: z.enum(HEALTH_STATUSES).describe("`ok`, or the worst of what is wrong."),
      why: z.string(),
      next: z.string().describe("What happens next, or what to do."),
    }),
    held: count.describe("Events that wait to be released."),
    unresolved: count.describe("Runs that have failed with no retry to come."),
    retrying: count.describe("Runs that have met an error and are being retried."),
    bulk: bulkResource.nullable(),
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

export const versionResource = z
  .object({
    version: z.int(),
    at: time.nullable().describe("Null if it was applied before versions were kept."),
    definition: z.record(z.string(), z.unknown()),
    text: z.string().nullable().describe("As it was written, with its comments, if it was applied as text."),
  })
  .meta({ id: "Version" });

export const runResource = z
  .object({
    id: z.string(),
    label: z.string().nullable(),
    status: z.enum(RUN_STATUSES),
    version: z.int().nullable().describe("Of the definition that it runs on. Null until it has begun."),
    corrected: z.boolean().describe("It is a retry that came with a patch."),
    retryNumber: count,
    retryOf: z.string().nullable(),
    retriedBy: z.string().nullable().describe("The run that retries it, or null."),
    retryAt: time.nullable(),
    createdAt: time,
    finishedAt: time.nullable(),
    waitingUntil: time.nullable().describe("When a run that waits goes on, or its callback's time is up."),
    waitsFor: z.object({ what: z.enum([...AWAITED, "retry", "rate"]), step: z.string().nullable() }).nullable(),
    behind: z.string().nullable().describe("The run about the same thing that it is queued behind."),
    unresolved: z.boolean().describe("It has failed with no retry to come."),
    needsPerson: z.boolean().describe("An unrepeatable call was sent and has failed, so a bulk retry passes it over."),
    keepsFiles: z.boolean().describe("Listings pass over any file that it left half done, until it is resolved."),
    resolution: z
      .object({ by: z.enum(["dismissed", "superseded", "relisted", "handled"]), at: time, run: z.string().nullable() })
      .nullable()
      .describe("Why it needs nobody, though it did not succeed."),
    deadLettered: z.boolean().describe("It kept crashing workers, and waits for `mulligan redrive`."),
    error: errorInfo.nullable().describe("Why there is no plan: the listing, the filter or the key failed."),
    firstFailure: errorInfo.extend({ step: z.string() }).nullable(),
    counts,
  })
  .meta({ id: "Run" });

export const runDetailResource = runResource
  .extend({
    overtakenBy: z.string().nullable().describe("The later run that a retry would undo, so that it needs `force`."),
    item: z.unknown().describe("Null for a listing, whose files are in the run log."),
    trigger: z.unknown().describe("What its steps read as `trigger`, such as a webhook's headers."),
    patch: z.unknown().describe("The item's latest correction up to this run, or null."),
    steps: z.array(
      z.object({ id: z.string(), action: z.string(), finally: z.boolean(), needs: z.array(z.string()), counts }),
    ),
    chain: z.array(runResource).describe("The first run and all its retries, oldest first."),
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
    waitsFor: z.enum(AWAITED).nullable(),
    request: z
      .object({
        method: z.string(),
        url: z.string(),
        headers,
        body: z.unknown(),
        omitted: z.array(z.string()).optional().describe("The templates that yielded nothing, and left a field out."),
      })
      .nullable()
      .describe("What its latest attempt sent, masked."),
    output: z.unknown(),
    error: errorInfo.extend({ headers: headers.optional(), body: z.unknown().optional() }).nullable(),
    tries: z.array(z.object({ at: time, error: errorInfo.nullable() })),
  })
  .meta({ id: "Operation" });

export const dryRunResource = runResource
  .pick({ status: true, label: true, error: true })
  .extend({
    operations: z.array(operationResource).describe("The first 200 rows of the run log."),
    more: count.describe("How many rows are left out."),
    omitted: z
      .array(z.object({ step: z.string(), expression: z.string() }))
      .describe("The templates that yielded nothing, and left a field out."),
    assumed: z.array(z.string()).describe("The steps whose answer was made up."),
    mails: z.array(
      z.object({
        step: z.string(),
        from: z.string(),
        to: z.string(),
        cc: z.string(),
        subject: z.string(),
        text: z.string().nullable(),
        html: z.string().nullable(),
        attachments: z.array(z.string()),
      }),
    ),
    files: z.array(
      z.object({
        url: z.string(),
        change: z.enum(["written", "removed"]),
        size: count.nullable(),
        start: z.string().nullable().describe("The first 2,000 characters, if it is text."),
      }),
    ),
  })
  .meta({ id: "DryRun" });

export const inboxResource = z
  .object({
    groups: z
      .array(
        z.object({
          automation: z.string(),
          key: z.string().describe("The `cause` that lists, retries or dismisses this group."),
          cause: errorInfo.extend({ step: z.string().nullable() }).nullable().describe("Of its newest run."),
          count,
          firstAt: time,
          lastAt: time,
          runs: z.array(runResource).describe("The newest few."),
        }),
      )
      .describe("Runs of one automation that failed in the same way, the latest failure first."),
    ungrouped: z.array(z.object({ automation: z.string(), count })).describe("Those that were too many to read."),
  })
  .meta({ id: "Inbox" });

export const retryPlanResource = z
  .object({
    mode: z.enum(["replan", "resume"]),
    version: z.int().nullable(),
    steps: z
      .array(
        z.object({
          id: z.string(),
          sends: z.boolean().describe("It changes something outside."),
          isNew: z.boolean(),
          kept: count,
          due: count,
          inDoubt: count.describe("An earlier attempt may have arrived."),
          again: count.describe("It succeeded, and is done again."),
        }),
      )
      .describe("Each with its fate, counted by item or file."),
    removed: z.array(z.string()).describe("Steps that were sent, and are not in that version."),
    takenBy: z.array(z.object({ run: z.string(), files: count })).describe("The later runs that have its files now."),
    partial: z.boolean().describe("Only the first files were counted."),
  })
  .meta({ id: "RetryPlan" });

export const secretUsersResource = z.object({ automations: z.array(z.string()), connections: z.array(z.string()) });

const loginResource = z.object({
  type: z.string().nullable().describe("Such as `bearer` or `oauth2`. Null if it has only headers, or nothing."),
  status: z.enum(["working", "untried", "needs_person"]).describe("By its last use since it or a secret changed."),
  since: time.nullable(),
  why: z.string().nullable(),
  next: z.string().nullable().describe("What a person should do."),
});

export const connectionResource = z
  .object({
    name: z.string(),
    type: z.enum(["http", "sftp", "smtp"]),
    version: z.int(),
    url: z.string(),
    definition: z.record(z.string(), z.unknown()).describe("As it was applied."),
    usedBy: z.array(z.string()).describe("The ids of the automations that use it."),
    login: loginResource,
  })
  .meta({ id: "Connection" });

export type InboxResource = z.infer<typeof inboxResource>;
export type RetryPlanResource = z.infer<typeof retryPlanResource>;
export type SecretUsersResource = z.infer<typeof secretUsersResource>;
export type LoginResource = z.infer<typeof loginResource>;
export type ConnectionResource = z.infer<typeof connectionResource>;
export type RunStatus = (typeof RUN_STATUSES)[number];
export type HealthStatus = (typeof HEALTH_STATUSES)[number];
export type AutomationResource = z.infer<typeof automationResource>;
export type BulkResource = z.infer<typeof bulkResource>;
export type HistoryResource = z.infer<typeof historyResource>;
export type VersionResource = z.infer<typeof versionResource>;
export type RunResource = z.infer<typeof runResource>;
export type RunDetailResource = z.infer<typeof runDetailResource>;
export type DryRunResource = z.infer<typeof dryRunResource>;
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
