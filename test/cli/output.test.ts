import { afterEach, describe, expect, it, vi } from "vitest";
import { EventLog } from "../../cli/output/event-log.ts";
import { printJson } from "../../cli/output/json.ts";
import { Printer, toned } from "../../cli/output/printer.ts";
import { printTable } from "../../cli/output/table.ts";
import { roughly } from "../../cli/output/words.ts";
import { Screen } from "./terminal.ts";

function printed(print: (out: Printer) => void, columns?: number, env = {}) {
  const screen = new Screen(columns);
  print(new Printer(screen, env));
  return screen.text;
}

const HOSTILE = "a\u001b]0;title\u0007\r\nb\u009b2J\u202ec";

describe("printing", () => {
  it("colours only a terminal that wants it", () => {
    const red = (out: Printer) => out.line(toned("red", "x"));
    expect(printed(red, 80)).toBe("\u001b[31mx\u001b[39m\n");
    expect([printed(red), printed(red, 80, { NO_COLOR: "1" }), printed(red, 80, { TERM: "dumb" })]).toEqual([
      "x\n",
      "x\n",
      "x\n",
    ]);
  });

  it("spells control characters out", () => {
    expect(printed((out) => out.line(HOSTILE), 80)).toBe("a\\u001b]0;title\\u0007\\r\\nb\\u009b2J\\u202ec\n");
  });

  it("prints JSON that is harmless and still means the same", () => {
    const text = printed((out) => printJson(out, { text: HOSTILE }));
    expect(text).toMatch(/^[ -~\n]+$/);
    expect(JSON.parse(text)).toEqual({ text: HOSTILE });
  });

  it("aligns columns by the width on screen", () => {
    const rows = [
      ["注文", "1"],
      ["Zoe\u0308", "2"],
      ["a\tb", ""],
    ];
    expect(printed((out) => printTable(out, ["name", "n"], rows))).toBe("NAME  N\n注文  1\nZoe\u0308   2\na\\tb\n");
  });

  it("cuts the last column on a terminal only", () => {
    const table = (out: Printer) => printTable(out, ["a", "b"], [["x", "y".repeat(200)]]);
    expect(printed(table, 60, { NO_COLOR: "1" })).toContain(`x  ${"y".repeat(56)}…\n`);
    expect(printed(table)).toContain("y".repeat(200));
  });

  it("gives durations in two units", () => {
    expect([0, 250, 105_000, 3_600_000, 183_660_000].map(roughly)).toEqual(["0s", "250ms", "1m 45s", "1h", "2d 3h"]);
  });
});

describe("the event log", () => {
  afterEach(() => vi.useRealTimers());

  function flood(columns?: number) {
    vi.useFakeTimers();
    const text = printed(
      (out) => {
        const log = new EventLog(out, () => 0);
        for (let n = 0; n < 1000; n++) log.emit("run.finished", { automation: "a", status: "success", label: `#${n}` });
        log.emit("automation.stopped", { automation: "a", message: "down" });
        log.emit("sweep.finished", {});
        vi.runAllTimers();
      },
      columns,
      { NO_COLOR: "1" },
    );
    return text.trimEnd().split("\n");
  }

  it("gives a pipe every event", () => {
    const lines = flood();
    expect(lines).toHaveLength(1001);
    expect(lines[7]).toBe("1970-01-01T00:00:00.000Z run.finished       a  success, #7");
  });

  it("gives a terminal every error, and a count of what it was spared", () => {
    expect(flood(120).slice(30)).toEqual([
      expect.stringContaining("automation.stopped a  down"),
      expect.stringContaining("and 970 run.finished"),
    ]);
  });
});
