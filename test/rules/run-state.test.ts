import fc from "fast-check";
import { expect, test } from "vitest";
import { newRun } from "../../shared/engine/runs/intake/create.ts";
import { next } from "../../shared/engine/runs/next.ts";
import { isSamePlace, transition } from "../../shared/engine/runs/state.ts";
import { DEFAULT_SETTINGS } from "../../shared/engine/settings.ts";
import { DAY, HOUR } from "../../shared/values/duration.ts";
import { forAll } from "./property.ts";

const NOW = 100 * DAY;
const automationIn = (state) => ({ id: "orders", incarnation: "i", health: { state } });
const core = { clock: { now: () => NOW }, ids: { sequence: () => "s", random: () => "r" } };
const lease = { id: "lease", until: NOW + HOUR };
const ended = (status, more) => ({ type: "finished", end: { status, at: NOW }, ...more });
const retried = (by) => ({ type: "retried", effect: { type: "retry", by, mode: "replan", definition: "d", redo: [] } });

const EVENTS = {
  claimed: { type: "claimed", lease, definition: "d" },
  suspended: { type: "suspended", until: NOW + HOUR, turns: [] },
  succeeded: ended("success"),
  failed: ended("failure"),
  deferred: ended("failure", { retryAt: NOW + HOUR }),
  crashed: { type: "abandoned", lease, isCrash: true },
  faulted: { type: "abandoned", lease, isCrash: false },
  canceled: { type: "canceled" },
  superseded: { type: "superseded", by: "newer" },
  dismissed: { type: "resolved", by: "dismissed" },
  timer: retried("timer"),
  bulk: retried("bulk"),
  person: retried("person"),
};

/** A run that holds its key. */
function first() {
  const run = newRun(core, automationIn("active"), { source: { type: "item" }, time: NOW });
  const places = [{ line: "order", name: "k", id: "t#0", granted: true }];
  return { ...run, admission: { ordering: { key: "k", ticket: "t" }, places } };
}

function after(story: string) {
  let run = first();
  for (const name of story.match(/\w+/g) ?? []) run &&= transition({ ...run, outbox: undefined }, EVENTS[name], NOW);
  return run;
}

test.each([
  ["claimed suspended", "waiting", true],
  ["claimed crashed", "ready", true],
  ["claimed deferred", "awaiting_retry", true],
  ["claimed deferred timer", "retried", true],
  ["claimed succeeded", "settled", false],
  ["claimed failed", "unresolved", false],
  ["claimed failed dismissed", "settled", false],
  ["claimed deferred canceled", "unresolved", false],
  ["claimed deferred superseded", "settled", false],
  ["canceled", "settled", false],
  ["superseded", "settled", false],
])("a run that was %s is %s, and keeps its key: %s", (story, phase, keepsKey) => {
  const { state, admission } = after(story);
  expect([state.phase, admission.places !== undefined]).toEqual([phase, keepsKey]);
});

test.each([
  "claimed suspended superseded",
  "claimed succeeded canceled",
  "claimed succeeded dismissed",
  "claimed succeeded bulk",
  "claimed failed timer",
  "claimed failed person person",
  "claimed suspended crashed",
  "claimed person",
])("the last of these does not apply: %s", (story) => {
  expect(after(story.replace(/ \w+$/, ""))).toBeDefined();
  expect(after(story)).toBeUndefined();
});

test.each([
  ["", "active", 0, "work"],
  ["", "stopped", 0, "held"],
  ["", "paused", 0, "held"],
  ["claimed suspended", "active", HOUR - 1, "rest"],
  ["claimed suspended", "stopped", HOUR, "work"],
  ["claimed suspended", "paused", HOUR, "parked"],
  ["claimed suspended", "active", -DAY, "work"],
  ["claimed deferred", "stopped", HOUR, "retry"],
  ["claimed deferred", "paused", HOUR, "parked"],
  ["claimed succeeded", "active", 30 * DAY, "expire"],
  ["claimed failed", "active", 900 * DAY, "rest"],
  ["claimed crashed ".repeat(5), "active", 0, "dead_lettered"],
  ["claimed faulted ".repeat(5), "active", 0, "work"],
])("after %j, while %s and %i ms later, comes: %s", (story, state, later, expected) => {
  const move = next({ ...after(story), outbox: undefined }, automationIn(state), NOW + later, DEFAULT_SETTINGS);
  expect(move.event?.line ?? move.event?.type ?? move.type).toBe(expected);
});

test("no event changes the run that it is given, and every line that a run leaves is told", () => {
  forAll(fc.array(fc.constantFrom(...Object.values(EVENTS))), (events) => {
    let run = first();
    for (const event of events) {
      const before = structuredClone(run);
      const changed = transition(run, event, NOW) ?? run;
      expect(run).toEqual(before);
      const told = (changed.outbox ?? []).flatMap(({ type, place }) => (type === "leave" ? place : []));
      for (const place of run.admission.places ?? [])
        expect([...(changed.admission.places ?? []), ...told].some((other) => isSamePlace(place, other))).toBe(true);
      run = { ...changed, outbox: undefined };
    }
  });
});
