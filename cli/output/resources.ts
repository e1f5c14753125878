import type { AutomationResource, HealthStatus, OperationResource, RunResource } from "../../shared/api/resources.ts";
import { RESOLUTIONS } from "../../shared/api/words.ts";
import { SECOND } from "../../shared/values/duration.ts";
import type { ErrorInfo } from "../../shared/values/failure.ts";
import { type Span, type Tone, toned } from "./printer.ts";
import { relative, roughly, toSecond } from "./words.ts";

type Status = AutomationResource["state"] | RunResource["status"] | OperationResource["status"];

const TONES: Record<Status, Tone> = {
  active: "green",
  success: "green",
  queued: "cyan",
  running: "cyan",
  waiting: "cyan",
  pending: "cyan",
  paused: "yellow",
  held: "yellow",
  blocked: "yellow",
  partial_failure: "yellow",
  stopped: "red",
  failure: "red",
  skipped: "dim",
  filtered: "dim",
  superseded: "dim",
  canceled: "dim",
};

export const statusText = (status: Status): Span => toned(TONES[status], status);

const HEALTH_TONES: Record<HealthStatus, Tone> = {
  missing_secret: "red",
  needs_login: "red",
  stopped: "red",
  stuck: "red",
  unresolved: "red",
  trigger_failing: "yellow",
  missing: "yellow",
  paused: "yellow",
  retrying: "yellow",
  releasing: "cyan",
  ok: "green",
};

export const healthText = ({ status }: AutomationResource["health"]): Span => toned(HEALTH_TONES[status], status);

export const hasFailed = ({ status }: RunResource): boolean => status === "failure" || status === "partial_failure";

export function errorText({ kind, message, step }: ErrorInfo & { step?: string | null }): string {
  return `${step ? `step ${step}: ` : ""}${message} (${kind})`;
}

export function failureText(run: RunResource): string | undefined {
  const error = run.error ?? run.firstFailure;
  return error ? errorText(error) : undefined;
}

export function triggerText({ definition }: AutomationResource): string {
  const { type, every, cron } = definition.trigger as Record<string, string | undefined>;
  return [type, every && `every ${every}`, cron].filter(Boolean).join(" ");
}

export function pointsText({ penalty: { points, delaySeconds }, definition }: AutomationResource): Span {
  const slowed = delaySeconds > 0 && "every" in (definition.trigger as object);
  return toned(points > 0 ? "yellow" : undefined, `${points}${slowed ? ` (+${roughly(delaySeconds * SECOND)})` : ""}`);
}

export function countsText({ counts }: RunResource): string {
  return Object.entries(counts)
    .flatMap(([status, count]) => (count > 0 ? `${count.toLocaleString("en")} ${status}` : []))
    .join(", ");
}

/** What happens next to a run, or why nothing does. */
export function outlookText(run: RunResource, now: number): string | undefined {
  if (run.deadLettered) return "dead letter, waits for `mulligan redrive`";
  if (run.status === "held") return "waits to be released";
  if (run.behind) return `behind ${run.behind}`;
  if (run.unresolved) return run.needsPerson ? "unresolved, not repeatable" : "unresolved";
  if (run.resolution) return resolutionText(run.resolution);
  if (run.waitingUntil) return `goes on ${relative(run.waitingUntil, now)}`;
  if (run.retriedBy) return `retried by ${run.retriedBy}`;
  return run.retryAt ? `retry ${relative(run.retryAt, now)}` : undefined;
}

export function resolutionText({ by, run }: NonNullable<RunResource["resolution"]>): string {
  return `${RESOLUTIONS[by]}${run ? `, ${run}` : ""}`;
}

export const RUN_HEADS = ["run", "created", "status", "label", "detail"];

export function runRow(run: RunResource, now: number): Span[] {
  const detail = [
    run.retryNumber > 0 && `retry ${run.retryNumber}`,
    outlookText(run, now),
    failureText(run) ?? countsText(run),
  ];
  return [run.id, toSecond(run.createdAt), statusText(run.status), run.label ?? "", detail.filter(Boolean).join("; ")];
}
