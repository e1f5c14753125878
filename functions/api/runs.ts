import * as z from "zod";
import {
  inboxResource,
  OPERATION_STATUSES,
  operationResource,
  RUN_STATUSES,
  retryPlanResource,
  runDetailResource,
  runResource,
} from "../../shared/api/resources.ts";
import {
  answerRun,
  cancelRun,
  dismissRun,
  type OperatorAnswer,
  redrive,
  retryRun,
} from "../../shared/engine/runs/commands.ts";
import { startBulk } from "../../shared/engine/runs/retry/bulk.ts";
import { runNow } from "../../shared/engine/scheduling/run-now.ts";
import { showInbox } from "../../shared/engine/views/inbox.ts";
import { showRetryPlan } from "../../shared/engine/views/retry-plan.ts";
import { listOperations, listRuns, showRun } from "../../shared/engine/views/runs.ts";
import { DURATION_PATTERN, parseDuration } from "../../shared/values/duration.ts";
import type { Json } from "../../shared/values/json.ts";
import { listQuery } from "./fields.ts";
import { accepted, listOf, ok, type Route, route } from "./route.ts";

const runNowBody = z
  .strictObject({
    item: z.unknown().optional().describe("Run the steps on this item."),
    files: z.array(z.string().min(1)).min(1).optional().describe("Run them on these paths below `from`."),
    cursor: z.unknown().optional().describe("Poll from this position, and run what is not known yet."),
  })
  .refine((given) => Object.keys(given).length <= 1, "give only one of `item`, `files` and `cursor`");

const isoTime = z.union([z.iso.datetime({ offset: true }), z.iso.date()]);
const since = z
  .string()
  .refine(
    (text) => DURATION_PATTERN.test(text) || isoTime.safeParse(text).success,
    "must be a time such as 2027-01-04T00:00:00Z, or a duration such as 2d",
  )
  .describe("An ISO 8601 time, or a duration back from now.");

function timeOf(text: string, now: number): number {
  return DURATION_PATTERN.test(text) ? Math.max(0, now - parseDuration(text)) : Date.parse(text);
}

const force = z
  .boolean()
  .optional()
  .describe("Go ahead although a later event has overtaken it, a copy has gone, or a call may arrive twice.");

const cause = z.string().min(1).max(64).optional().describe("Only this group of the inbox, by its `key`.");

const retryTerms = z.object({
  mode: z.enum(["replan", "resume"]).optional(),
  from: z.string().optional().describe("Also redo this step, and all that depend on it."),
});

function bulkRoute(action: "retry" | "dismiss", summary: string): Route {
  return route(
    {
      method: "post",
      path: `/automations/{id}/${action}`,
      summary,
      body: z.strictObject({ since: since.optional(), cause, force }),
      answers: { 202: z.object({ since: z.iso.datetime().nullable() }) },
    },
    async ({ host, params, body }) => {
      const time = body.since === undefined ? undefined : timeOf(body.since, host.clock.now());
      await startBulk(host, params.id, action, { ...body, since: time });
      return accepted({ since: time === undefined ? null : new Date(time).toISOString() });
    },
  );
}

export const runRoutes: Route[] = [
  route(
    {
      method: "post",
      path: "/automations/{id}/run",
      summary: "Fire an automation now",
      body: runNowBody,
      answers: { 202: z.object({ runIds: z.array(z.string()) }) },
    },
    async ({ host, params, body, budget }) => {
      return accepted({
        runIds: await runNow(host, params.id, body as { item?: Json; files?: string[]; cursor?: Json }, budget),
      });
    },
  ),
  route(
    {
      method: "get",
      path: "/inbox",
      summary: "List the unresolved failures of all automations, by cause",
      answers: { 200: inboxResource },
    },
    async ({ host }) => ok(await showInbox(host)),
  ),
  bulkRoute("retry", "Retry, in the background, every run that has failed"),
  bulkRoute("dismiss", "Dismiss, in the background, every run that has failed"),
  route(
    {
      method: "get",
      path: "/automations/{id}/runs",
      summary: "List the runs, newest first",
      query: listQuery.extend({
        status: z.enum(RUN_STATUSES).optional(),
        label: z.string().optional().describe("A whole label, in any case, or a run's id."),
        cause,
        unresolved: z.stringbool().optional(),
      }),
      answers: { 200: listOf(runResource) },
    },
    async ({ host, params, query }) => ok(await listRuns(host, params.id, query)),
  ),
  route(
    {
      method: "get",
      path: "/automations/{id}/runs/{run}",
      summary: "Show a run with its item and retries",
      answers: { 200: runDetailResource },
    },
    async ({ host, params }) => ok(await showRun(host, params.id, params.run)),
  ),
  route(
    {
      method: "get",
      path: "/automations/{id}/runs/{run}/operations",
      summary: "Read a run's log",
      query: listQuery.extend({ status: z.enum(OPERATION_STATUSES).optional() }),
      answers: { 200: listOf(operationResource) },
    },
    async ({ host, params, query }) => ok(await listOperations(host, params.id, params.run, query)),
  ),
  route(
    {
      method: "get",
      path: "/automations/{id}/runs/{run}/retry-plan",
      summary: "Say what a retry would send, and on which version",
      query: retryTerms,
      answers: { 200: retryPlanResource },
    },
    async ({ host, params, query }) => ok(await showRetryPlan(host, params.id, params.run, query)),
  ),
  route(
    {
      method: "post",
      path: "/automations/{id}/runs/{run}/retry",
      summary: "Retry a run that has not been retried yet",
      body: z.strictObject({
        ...retryTerms.shape,
        patch: (z.unknown() as z.ZodType<Json>).optional().describe("A JSON merge patch that corrects the item."),
        force,
      }),
      answers: { 202: runResource },
    },
    async ({ host, params, body }) => accepted(await retryRun(host, params.id, params.run, body)),
  ),
  route(
    {
      method: "post",
      path: "/automations/{id}/runs/{run}/cancel",
      summary: "End an unfinished run, or drop a finished run's pending retry",
      answers: { 200: runResource },
    },
    async ({ host, params }) => ok(await cancelRun(host, params.id, params.run)),
  ),
  route(
    {
      method: "post",
      path: "/automations/{id}/runs/{run}/dismiss",
      summary: "Resolve a failed run without retrying it",
      answers: { 200: runResource },
    },
    async ({ host, params }) => ok(await dismissRun(host, params.id, params.run)),
  ),
  route(
    {
      method: "post",
      path: "/automations/{id}/runs/{run}/answer",
      summary: "Answer the callback that a run waits for",
      body: z.strictObject({
        step: z.string().optional().describe("Which wait, if the run has several."),
        file: z.string().optional().describe("For which file, if the run has several."),
        body: z.unknown().optional(),
        query: z.record(z.string(), z.union([z.string(), z.array(z.string())])).optional(),
      }),
      answers: { 202: runResource },
    },
    async ({ host, params, body }) => accepted(await answerRun(host, params.id, params.run, body as OperatorAnswer)),
  ),
  route(
    {
      method: "post",
      path: "/redrive",
      summary: "Bring dead letters back",
      answers: { 200: z.object({ runs: z.int(), messages: z.int() }) },
    },
    async ({ host }) => ok(await redrive(host)),
  ),
];
