import fs from "node:fs";
import { expect, test } from "vitest";
import { KEPT_SEEDS } from "./kept-seeds.ts";
import { setStage } from "./scenario/stage.ts";
import { describeFailure, simulate } from "./simulate.ts";
import { Summary } from "./summary.ts";

async function play(seed: number) {
  const simulation = await simulate(seed);
  expect(simulation.failure && describeFailure(simulation)).toBeUndefined();
  return simulation;
}

async function traceOf(seed: number, tamper = (_stage) => {}) {
  const lines = [];
  const stage = setStage(seed, (line) => lines.push(line));
  tamper(stage);
  return { lines, simulation: await simulate(seed, stage) };
}

test("forty seeds break no rule, and between them meet every fault", async () => {
  const summary = new Summary();
  for (let seed = 1; seed <= 40; seed++) summary.add(await play(seed));
  expect(summary.neverMet().filter((name) => name.startsWith("faults"))).toEqual([]);
});

test.for(KEPT_SEEDS)("kept seed %i: %s", ([seed]) => play(seed));

test("a seed replays exactly, and another goes another way", async () => {
  const [first, other, again] = [await traceOf(2), await traceOf(3), await traceOf(2)];
  expect(first.lines.length).toBeGreaterThan(100);
  expect(again.lines).toEqual(first.lines);
  expect(other.lines).not.toEqual(first.lines);
});

test("a failure names its rule and seed, and comes again in the same way", async () => {
  const ignoreConditions = ({ cloud: { table } }) => {
    const put = table.put.bind(table);
    table.put = (row, _expected, by) => put(row, table.get(row)?.version ?? null, by);
  };
  const [first, again] = [await traceOf(1, ignoreConditions), await traceOf(1, ignoreConditions)];
  const message = describeFailure(first.simulation);
  expect(message).toMatch(/^Seed 1 broke a rule\. [\w ',]+: .*\nReplay it: .* --seeds 1 --from 1 --trace$/);
  expect([describeFailure(again.simulation), again.lines]).toEqual([message, first.lines]);
});

test("the model borrows none of the engine's rules", () => {
  const folder = new URL("model/", import.meta.url);
  const borrowers = fs
    .readdirSync(folder)
    .filter((name) => fs.readFileSync(new URL(name, folder), "utf8").includes("shared/rules"));
  expect(borrowers).toEqual([]);
});
