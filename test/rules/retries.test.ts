import fc from "fast-check";
import { expect, test } from "vitest";
import { retryDelay } from "../../shared/rules/backoff.ts";
import { retryTime, verdictOf } from "../../shared/rules/verdict.ts";
import { HOUR } from "../../shared/values/duration.ts";
import { ERROR_KINDS, Failure } from "../../shared/values/failure.ts";
import { forAll } from "./property.ts";

const step = { repeatable: true, retry: { delays: [15_000, 30_000, 60_000] } };
const failure = (kind, details) => new Failure(kind, "failed", details);

test("three retries follow the first attempt", () => {
  expect([1, 2, 3, 4].map((attempts) => retryDelay(step, attempts, failure("timeout")))).toEqual([
    15_000,
    30_000,
    60_000,
    null,
  ]);
});

test("only errors that may pass are retried, unless the step names others", () => {
  const retried = (policy) => ERROR_KINDS.filter((kind) => retryDelay(policy, 1, failure(kind)) !== null);
  expect(retried(step)).toEqual(["timeout", "connection", "rate_limited", "server"]);
  expect(retried({ ...step, retry: { ...step.retry, on: ["conflict"] } })).toEqual(["conflict"]);
});

test("Retry-After lengthens a wait up to an hour, and never shortens one", () => {
  forAll(fc.integer({ min: 1, max: 3 }), fc.nat(3 * HOUR), (attempts, retryAfterMs) => {
    const delay = retryDelay(step, attempts, failure("rate_limited", { retryAfterMs }));
    expect(delay).toBeGreaterThanOrEqual(step.retry.delays[attempts - 1]);
    expect(delay).toBeGreaterThanOrEqual(Math.min(retryAfterMs, HOUR));
    expect(delay).toBeLessThanOrEqual(HOUR);
  });
});

test("an unrepeatable step is retried only if nothing was sent", () => {
  const once = { ...step, repeatable: false };
  for (const kind of ERROR_KINDS) expect(retryDelay(once, 1, failure(kind))).toBeNull();
  expect(retryDelay(once, 1, failure("connection", { unsent: true }))).toBe(15_000);
});

test("a run fails in part only if some of its work is done", () => {
  const count = fc.nat(2);
  forAll(
    fc.record({ success: count, skipped: count, failure: count, blocked: count }),
    fc.boolean(),
    (counts, foundDone) => {
      const verdict = verdictOf({ ...counts, pending: 0 }, foundDone);
      expect(verdict === "success").toBe(counts.failure === 0);
      expect(verdict === "failure").toBe(counts.failure > 0 && counts.success === 0 && !foundDone);
    },
  );
});

test("a chain has exactly `times` retries, and none unless asked", () => {
  forAll(fc.integer({ min: 1, max: 10 }), fc.integer({ min: 1, max: 24 }), (times, hours) => {
    const planned = Array.from({ length: 12 }, (_, number) => retryTime({ after: hours * HOUR, times }, number, 5));
    expect(planned.filter((time) => time !== null)).toEqual(Array(times).fill(5 + hours * HOUR));
  });
  expect(retryTime(undefined, 0, 5)).toBeNull();
});
