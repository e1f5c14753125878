import { expect, test } from "vitest";
import { meanOf, pricePerMillion, shareOf, worstOf } from "./bench/prices.ts";
import { emptyPolls, largeWebhook, monthsWait, threeStepRuns } from "./bench/workloads.ts";
import { rehearse } from "./rehearsal/rehearse.ts";
import { writeUsage } from "./rehearsal/services/capacity.ts";

test("a three-step run takes 8 write units, 3 SQS requests and 2 invocations", async () => {
  const { aws } = await rehearse();
  const bills = await threeStepRuns(aws, 10, { order: "none" });
  for (const bill of bills) {
    expect(bill).toMatchObject({ writeUnits: 8, indexWriteUnits: 3, readUnits: 3, sqsRequests: 3, otherCalls: 0 });
    expect(bill.invocations).toEqual({ webhook: 1, worker: 1 });
  }
  expect(pricePerMillion(aws, meanOf(bills), { requests: 1, waitsMs: { worker: 300 } }).total).toBeLessThan(15);
});

test("keeping it in order by its id adds 1 write unit and 3 read units, and no message", async () => {
  const { aws } = await rehearse();
  const bills = await threeStepRuns(aws, 10);
  for (const bill of bills) {
    expect(bill).toMatchObject({ writeUnits: 9, indexWriteUnits: 3, readUnits: 6, sqsRequests: 3, otherCalls: 0 });
    expect(bill.invocations).toEqual({ webhook: 1, worker: 1 });
  }
});

test("under load, ten runs share an invocation, two SQS requests and their automation's row", async () => {
  const { aws } = await rehearse();
  const [alone] = await threeStepRuns(aws, 1, { order: "none" });
  const [batch] = await threeStepRuns(aws, 1, { order: "none" }, 10);
  expect(batch).toMatchObject({ writeUnits: 80, readUnits: 21, sqsRequests: 12, otherCalls: 0 });
  expect(batch.invocations).toEqual({ webhook: 10, worker: 1 });
  const price = pricePerMillion(aws, shareOf(batch, 10, alone), { requests: 1, waitsMs: { worker: 30 } });
  expect(price.total).toBeLessThan(8.5);
});

test("in order and under load, a million runs stay below an estimated $10", async () => {
  const { aws } = await rehearse();
  const [alone] = await threeStepRuns(aws, 1);
  const [batch] = await threeStepRuns(aws, 1, {}, 10);
  expect(batch).toMatchObject({ writeUnits: 90, readUnits: 42, sqsRequests: 12, otherCalls: 0 });
  const price = pricePerMillion(aws, shareOf(batch, 10, alone), { requests: 1, waitsMs: { worker: 30 } });
  expect(price.total).toBeLessThan(10);
});

test("a large webhook is stored in batches, and only read when it comes again", async () => {
  const { aws } = await rehearse();
  const { first, again } = await largeWebhook(aws, 100, 100);
  expect(first).toMatchObject({ writeUnits: 400, sqsRequests: 10 });
  expect(first.awaitedCalls.webhook).toBeLessThan(35);
  expect(again).toMatchObject({ writeUnits: 0, sqsRequests: 10 });
  expect(again.awaitedCalls.webhook).toBeLessThan(20);
});

test("an event behind another of its request takes two calls, and none if it is stored already", async () => {
  const { aws } = await rehearse();
  const { first, again } = await largeWebhook(aws, 50, 1);
  expect(first.awaitedCalls.webhook).toBeLessThan(2 * 50 + 20);
  expect(again.awaitedCalls.webhook).toBeLessThan(12);
});

test("a month's wait takes 7 write units and one more invocation", async () => {
  const { aws } = await rehearse();
  expect(await monthsWait(aws)).toMatchObject({ writeUnits: 7, sqsRequests: 3, invocations: { worker: 1 } });
});

test("an empty poll takes 3 write units, no Scheduler call, and no read for a known item", async () => {
  const { aws } = await rehearse();
  const { bills } = await emptyPolls(aws, 30, 500);
  expect(meanOf(bills).writeUnits).toBeLessThanOrEqual(3);
  expect(worstOf(bills, "writeUnits")).toBeLessThanOrEqual(4);
  expect(worstOf(bills, "readUnits")).toBeLessThanOrEqual(6);
  expect([worstOf(bills, "otherCalls"), worstOf(bills, "sqsRequests")]).toEqual([0, 0]);
});

test("the meter bills the larger row by the KB, and each index entry that is added or removed", async () => {
  const { aws } = await rehearse();
  const [table] = aws.template.all("AWS::DynamoDB::Table");
  const row = (bytes: number, due?: string) => ({
    ...{ p: { S: "p" }, s: { S: "s" }, z: { S: "z".repeat(bytes - 5) } },
    ...(due && { dp: { S: "due" }, ds: { S: due } }),
  });
  const units = (before, after) => writeUsage(table, before, after).writeUnits;
  expect([units(undefined, row(1024)), units(row(1025), row(10))]).toEqual([1, 2]);
  expect([units(row(10), row(10, "1")), units(row(10, "1"), row(20, "1")), units(row(10, "1"), row(10, "2"))]).toEqual([
    2, 1, 3,
  ]);
});
