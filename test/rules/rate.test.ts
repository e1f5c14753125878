import fc from "fast-check";
import { expect, test } from "vitest";
import { admit, IDLE_WINDOW } from "../../shared/rules/rate.ts";
import { forAll } from "./property.ts";

/** Callers come back when they are told to, each `late` by its own amount. */
function play(limit, callers) {
  const waiting = callers.map(({ at, late }) => ({ at, late, chances: 0 }));
  const calls = [];
  let [window, asked] = [IDLE_WINDOW, 0];
  while (waiting.length > 0) {
    const caller = waiting.sort((a, b) => a.at - b.at).shift();
    const admission = admit(window, limit, caller.at, caller.chances);
    [window, asked] = [admission.window, asked + 1];
    if (admission.granted) calls.push(caller.at);
    else {
      expect(admission.until).toBeGreaterThan(caller.at);
      waiting.push({ ...caller, at: admission.until + caller.late, chances: admission.chances });
    }
  }
  return { calls, asked, window };
}

const burst = (size) => Array.from({ length: size }, () => ({ at: 10_000_000, late: 0 }));

test("no span of the period holds more calls than the limit, however late callers come back", () => {
  const limits = fc.record({ count: fc.integer({ min: 1, max: 7 }), perMs: fc.constantFrom(1000, 60_000) });
  const callers = fc.array(fc.record({ at: fc.nat(5000), late: fc.nat(1500) }), { maxLength: 40, size: "max" });
  forAll(limits, callers, (limit, arriving) => {
    const { calls } = play(limit, arriving);
    expect(calls).toHaveLength(arriving.length);
    for (const [index, time] of calls.slice(limit.count).entries())
      expect(time - calls[index]).toBeGreaterThanOrEqual(limit.perMs);
  });
});

test("a backlog drains at the full rate, and each caller asks about twice", () => {
  const { calls, asked } = play({ count: 5, perMs: 1000 }, burst(500));
  expect(calls.at(-1) - calls[0]).toBeLessThanOrEqual(100_000);
  expect(asked).toBeLessThanOrEqual(1000);
});

test("a high limit holds too, in a small record", () => {
  const { calls, window } = play({ count: 400, perMs: 60_000 }, burst(1000));
  for (const [index, time] of calls.slice(400).entries()) expect(time - calls[index]).toBeGreaterThanOrEqual(60_000);
  expect(window.calls.length).toBeLessThanOrEqual(101);
});
