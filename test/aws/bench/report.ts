import { Account } from "../rehearsal/account.ts";
import { setStage } from "../rehearsal/stage.ts";
import { coldStarts } from "./load-time.ts";
import { AWS_CALL_MS, meanOf, pricePerMillion, shareOf, worstOf } from "./prices.ts";
import { type Bill, emptyPolls, largeWebhook, monthsWait, threeStepRuns } from "./workloads.ts";

const COUNTS = [
  "writeUnits",
  "indexWriteUnits",
  "readUnits",
  "sqsRequests",
  "otherCalls",
  "largestRowBytes",
  "logBytes",
];

const ORDERS = { "in no order": { order: "none" }, "in order by its id": {} } as const;
const BATCH = 10;
const STEPS_MS = 300;

const round = (value: number) => Math.round(value * 100) / 100;

function report(title: string, bills: Bill[], besides: Parameters<typeof pricePerMillion>[2]) {
  const mean = meanOf(bills);
  const counts = COUNTS.map((name) => [name, { mean: round(mean[name]), worst: worstOf(bills, name) }]);
  const prices = Object.entries(pricePerMillion(aws, mean, besides)).filter(([, dollars]) => dollars > 0);
  console.log(`\n${title}\ninvocations:`, mean.invocations, "\nms of CPU on its share:", mean.computingMs);
  console.table(Object.fromEntries(counts));
  console.table({
    "estimated $ a million": Object.fromEntries(prices.map(([name, dollars]) => [name, round(dollars)])),
  });
}

const { stage, close } = await setStage();
const aws = await Account.open(stage);
try {
  const { idle, bills } = await emptyPolls(aws, 60, 100);
  report("A sweep with nothing due", [idle], {});
  report("An empty poll, with 100 known items and 100 ms for the source", bills, { ticks: 1, waitsMs: { poll: 100 } });
  await aws.advance("1h");
  const waits = { requests: 1, waitsMs: { worker: STEPS_MS } };
  for (const [title, more] of Object.entries(ORDERS)) {
    const alone = await threeStepRuns(aws, 20, more);
    report(`A three-step run ${title}, 100 ms a step`, alone, waits);
    const batches = (await threeStepRuns(aws, 30, more, BATCH)).slice(15);
    const shares = batches.map((batch) => shareOf(batch, BATCH, meanOf(alone)));
    report("The same under load", shares, { requests: 1, waitsMs: { worker: STEPS_MS / BATCH } });
    const batchMs = STEPS_MS + meanOf(alone).awaitedCalls.worker * AWS_CALL_MS + meanOf(batches).computingMs.worker;
    console.log(`A batch takes ${round(batchMs)} ms, so a worker drains ${round((BATCH * 1000) / batchMs)} a second`);
  }
  report("What a wait of 30 days adds to a run", [await monthsWait(aws)], {});
  const starts = await coldStarts(aws, stage);
  console.log("\nA cold start of the webhook function, in ms");
  console.table(starts);
  console.log(
    `It loads in ${round(starts.webhook["load, CPU"] / starts.bare["load, CPU"])} times a bare one's CPU time`,
  );
  const large = {};
  for (const [title, things, more] of [
    ["in no order", 10_000, { order: "none" }],
    ["of 10,000 ids", 10_000, {}],
    ["of 100 ids", 100, {}],
  ] as const) {
    for (const [delivery, bill] of Object.entries(await largeWebhook(aws, 10_000, things, more))) {
      const { awaitedCalls, writeUnits, computingMs } = bill;
      large[`${title}, ${delivery}`] = { calls: awaitedCalls.webhook, writeUnits, ms: round(computingMs.webhook) };
    }
  }
  console.log("\nA webhook of 10,000 items, and its CPU time on Lambda's share of a core");
  console.table(large);
  if (aws.problems.length > 0) throw new Error(aws.problems.join("\n"));
} finally {
  await aws.close();
  close();
}
