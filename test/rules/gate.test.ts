import fc from "fast-check";
import { expect, test } from "vitest";
import { readDefinition } from "../../shared/definition/definition.ts";
import { carryOver } from "../../shared/rules/carry.ts";
import { gateOf } from "../../shared/rules/gate.ts";
import { cellOf, rowsOf } from "../../shared/rules/sheet.ts";
import { forAll } from "./property.ts";

const stepsOf = (...steps) =>
  readDefinition({ id: "a", trigger: { type: "files", every: "5m", from: "file:///in/" }, steps }).steps;
const copy = (id, more) => ({ id, copy: { to: `file:///${id}/` }, ...more });
const remove = (more) => ({ id: "remove", delete: {}, ...more });

function sheetOf(steps, outcomes) {
  const operations = outcomes.map((outcome, index) => [
    cellOf(0, steps[index].id),
    { attempts: 1, ...(outcome.status ? outcome : { status: outcome }) },
  ]);
  return { items: [{}], operations: Object.fromEntries(operations), elements: {} };
}
const lastGate = (steps, ...outcomes) => gateOf(steps, steps.at(-1), sheetOf(steps, outcomes), 0);
const statuses = fc.constantFrom("success", "skipped", "failure", "blocked", "pending");

test.each([
  ["success", "open", "open"],
  ["skipped", "open", "open"],
  ["pending", "wait", "wait"],
  ["failure", "blocked", "open"],
  ["blocked", "blocked", "blocked"],
])("after %s a step is %s, and with continueOnError %s", (status, plain, lenient) => {
  expect(lastGate(stepsOf(copy("a"), copy("b")), status)).toBe(plain);
  expect(lastGate(stepsOf(copy("a", { continueOnError: true }), copy("b")), status)).toBe(lenient);
  expect(lastGate(stepsOf(copy("a"), copy("b", { needs: [] })), status)).toBe("open");
});

test("a plain delete opens only if every copy before it has put the file in place", () => {
  const outcome = fc.oneof(
    statuses.map((status) => ({ status })),
    fc.constant({ status: "skipped", differs: true }),
  );
  forAll(fc.array(fc.tuple(outcome, fc.boolean()), { minLength: 1, maxLength: 3 }), (copies) => {
    const steps = stepsOf(
      ...copies.map(([, continueOnError], index) => copy(`c${index}`, { needs: [], continueOnError })),
      remove(),
    );
    const inPlace = copies.every(([{ status, differs }]) => status === "success" || (status === "skipped" && !differs));
    expect(lastGate(steps, ...copies.map(([result]) => result)) === "open").toBe(inPlace);
  });
});

test("a delete that asks for it may follow a failed copy", () => {
  expect(lastGate(stepsOf(copy("a", { continueOnError: true }), remove({ if: "steps.a.error" })), "failure")).toBe(
    "open",
  );
});

test("a retry's log holds exactly what was not done, and what is redone", () => {
  const steps = stepsOf(copy("a"), copy("b"), copy("c"));
  forAll(fc.tuple(statuses, statuses, statuses), fc.subarray(["a", "b", "c"]), (outcomes, redo) => {
    const sheet = carryOver(sheetOf(steps, outcomes), { redo: new Set(redo), keepElements: false });
    const owed = steps.filter(
      ({ id }, index) => redo.includes(id) || !["success", "skipped"].includes(outcomes[index]),
    );
    const rows = [...rowsOf(sheet, steps)].map(({ step, operation }) => [step, operation.status, operation.attempts]);
    expect(rows).toEqual(owed.map(({ id }) => [id, "pending", 0]));
  });
});

test("continueOnError alone does not delete a file that could not be moved", () => {
  const move = { id: "a", move: { to: "file:///a/" }, continueOnError: true };
  expect(lastGate(stepsOf(move, remove()), "failure")).toBe("blocked");
});
