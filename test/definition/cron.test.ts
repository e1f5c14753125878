import { Cron } from "croner";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { nextCronTime } from "../../shared/definition/cron.ts";
import { DAY, HOUR, MINUTE } from "../../shared/values/duration.ts";

const SEEDED = { seed: 1, numRuns: 100 };
const NEW_YORK = "America/New_York";

function firings(cron, zone, from, count) {
  let time = Date.parse(from);
  return Array.from({ length: count }, () => {
    time = nextCronTime(cron, zone, time);
    return time;
  });
}
const shown = (times) => times.map((time) => new Date(time).toISOString().slice(0, 16));

describe("when the clocks change", () => {
  test("a skipped time runs once, in the hour after the gap", () => {
    const times = firings("30 2 * * *", NEW_YORK, "2026-03-07T00:00Z", 3);
    expect(shown(times)).toEqual(["2026-03-07T07:30", "2026-03-08T07:30", "2026-03-09T06:30"]);
    expect(shown(firings("30 2 * * *", "Antarctica/Troll", "2026-03-29T00:00Z", 1))).toEqual(["2026-03-29T01:30"]);
  });

  test("a repeated time runs once", () => {
    const times = firings("30 1 * * *", NEW_YORK, "2026-10-31T00:00Z", 3);
    expect(shown(times)).toEqual(["2026-10-31T05:30", "2026-11-01T05:30", "2026-11-02T06:30"]);
    expect(shown(firings("30 1 * * *", NEW_YORK, "2026-11-01T06:10Z", 1))).toEqual(["2026-11-02T06:30"]);
  });

  const changes = fc.constantFrom(
    [NEW_YORK, "2026-03-08"],
    [NEW_YORK, "2026-11-01"],
    ["Europe/Berlin", "2026-03-29"],
    ["Europe/Berlin", "2026-10-25"],
    ["America/Santiago", "2026-04-05"],
    ["America/Santiago", "2026-09-06"],
    ["Australia/Lord_Howe", "2026-04-04"],
    ["Australia/Lord_Howe", "2026-10-03"],
  );

  test("a quarter-hourly pattern keeps its spacing, from whatever moment it is asked", () => {
    fc.assert(
      fc.property(changes, fc.integer({ min: 0, max: 17 * 60 }), ([zone, day], minutes) => {
        const after = Date.parse(day) + minutes * MINUTE;
        expect(nextCronTime("*/15 * * * *", zone, after)).toBe(after - (after % (15 * MINUTE)) + 15 * MINUTE);
      }),
      { ...SEEDED, numRuns: 500 },
    );
  });

  test("a daily pattern runs once a day", () => {
    fc.assert(
      fc.property(changes, fc.nat(59), fc.constantFrom(0, 1, 2, 3, 23), ([zone, day], minute, hour) => {
        const times = firings(`${minute} ${hour} * * *`, zone, new Date(Date.parse(day) - 2 * DAY).toISOString(), 5);
        for (const [at, time] of times.slice(1).entries())
          expect(Math.abs(time - times[at] - DAY)).toBeLessThanOrEqual(HOUR);
      }),
      SEEDED,
    );
  });
});

test("away from clock changes, another implementation agrees", () => {
  const pattern = fc.tuple(
    fc.constantFrom("*", "0", "*/7", "5,50", "10-40/15"),
    fc.constantFrom("*", "0", "9-17", "*/5"),
    fc.constantFrom("*", "1", "13", "10-20"),
    fc.constantFrom("*", "2", "JAN-mar", "*/4"),
    fc.constantFrom("*", "0", "7", "mon-fri", "fri-sun", "2,4"),
  );
  const time = fc.integer({ min: Date.UTC(2026, 0), max: Date.UTC(2030, 0) });
  fc.assert(
    fc.property(pattern, fc.constantFrom("UTC", "Asia/Kolkata"), time, (fields, timezone, after) => {
      const expected = new Cron(fields.join(" "), { timezone }).nextRun(new Date(after)).getTime();
      expect(nextCronTime(fields.join(" "), timezone, after)).toBe(expected);
    }),
    SEEDED,
  );
});

test("a leap day is waited for", () => {
  expect(shown(firings("0 0 29 2 *", "UTC", "2026-01-01T00:00Z", 2))).toEqual(["2028-02-29T00:00", "2032-02-29T00:00"]);
});

test.each([
  ["0 0 * * * *", /five fields/],
  ["60 * * * *", /minute cannot be "60"; it may be 0 to 59/],
  ["*/90 * * * *", /minute cannot be/],
  ["*/0 * * * *", /minute cannot be/],
  ["0 22-2 * * *", /hour cannot be/],
  ["0 0 ? * MON", /day of month cannot be/],
  ["0 0 * * monday", /sun to sat/],
  ["0 0 30 2 *", /never comes/],
])("%s is refused", (cron, message) => expect(() => nextCronTime(cron, "UTC", 0)).toThrow(message));
