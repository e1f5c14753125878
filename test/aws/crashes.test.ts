import { expect, test } from "vitest";
import { HEARTBEAT_MS } from "../../shared/ports/leases.ts";
import { rehearse } from "./rehearsal/rehearse.ts";

const trigger = { type: "webhook", items: "body" };
const items = (count: number) => Array.from({ length: count }, (_, id) => ({ id }));
const POLLING = { timeout: 30_000, interval: 20 };

/** The rehearsal's crash kills every worker, so there must be no more than one. */
function oneWorker({ Resources }) {
  for (const { Type, Properties } of Object.values(Resources))
    if (Type === "AWS::Lambda::EventSourceMapping") Properties.ScalingConfig.MaximumConcurrency = 1;
}

test.each([
  // A sweep comes each minute, and this is just too soon after the crash to take it for one.
  { when: "at the worst moment", startAt: "41s", before: [], reachedIn: "0s" },
  { when: "after a long wait", startAt: "0s", before: [{ id: "rest", wait: "20m" }], reachedIn: "20m" },
])("the batch of a run that crashes $when goes on within two minutes", async ({ startAt, before, reachedIn }) => {
  const { aws, stack, remote } = await rehearse({ edit: oneWorker, expectFaults: true });
  remote.on("/crm", ({ json }) => {
    const calls = remote.calls("/crm").length;
    // The first crash finds all ten in mid-call.
    if (calls > 10 && json.id !== 4) return 200;
    if (calls >= 10) aws.lambda.crash("worker");
    return "hang";
  });
  const orders = await stack.apply({ trigger, steps: [...before, stack.step("crm")] });
  await aws.advance(startAt);
  const runs = await orders.deliver(items(10));
  await aws.advance(reachedIn);
  expect(remote.calls("/crm")).toHaveLength(10);

  await aws.advance("2m");
  expect((await orders.statuses()).filter((status) => status === "success")).toHaveLength(9);
  await aws.advance("12m");
  expect(stack.logged("run.dead_lettered")).toMatchObject([{ run: runs[4] }]);
  expect(remote.calls("/crm").filter(({ json }) => json.id !== 4)).toHaveLength(18);
});

/** A worker with three runs, of which the first is in an unrepeatable call until `answer`. */
async function slowWorker(options = {}) {
  const { aws, stack, remote } = await rehearse(options);
  let open: (status: number) => void;
  remote.on("/pay", ({ json }) => (json.id > 0 ? 200 : new Promise((resolve) => (open = resolve))));
  const pay = stack.step("pay", { repeatable: false, http: { timeout: "5m" } });
  const orders = await stack.apply({ trigger, order: "none", steps: [pay] });
  expect((await orders.send(items(3))).status).toBe(202);
  const working = stack.settle();
  await remote.received("/pay", 3);
  await expect.poll(() => stack.logged("run.finished"), POLLING).toHaveLength(2);

  const writesOf = (name: string) =>
    aws.endpoint.calls.filter(({ role, writeUnits }) => role === aws.lambda.find(name).role && writeUnits).length;
  return {
    aws,
    stack,
    writesOf,
    async beat() {
      const writes = writesOf("worker");
      await aws.advance(HEARTBEAT_MS);
      aws.lambda.tellTime("worker");
      await expect.poll(() => writesOf("worker"), POLLING).toBe(writes + 1);
    },
    async expectOnePaymentEach() {
      open(200);
      await working;
      expect(await orders.statuses()).toEqual(["success", "success", "success"]);
      expect(remote.calls("/pay")).toHaveLength(3);
    },
  };
}

test("a slow run keeps its worker by one write a heartbeat, and its batch ends without it", async () => {
  const { beat, writesOf, expectOnePaymentEach } = await slowWorker();
  const sweeperWrites = writesOf("sweeper");
  for (let beats = 0; beats < 18; beats++) await beat();
  expect(writesOf("sweeper")).toBe(sweeperWrites);
  await expectOnePaymentEach();
});

test("a worker that could not reach the table keeps its run, though the sweeper reaches it first", async () => {
  const { aws, stack, beat, writesOf, expectOnePaymentEach } = await slowWorker({ expectFaults: true });
  aws.now += 170_000;
  aws.endpoint.spoil("GetItem", "denied");
  aws.lambda.tellTime("worker");
  await expect.poll(() => stack.logged("engine.fault"), POLLING).toHaveLength(1);

  const sweeperWrites = writesOf("sweeper");
  await stack.settle();
  expect(writesOf("sweeper")).toBe(sweeperWrites + 1);
  for (let beats = 0; beats < 6; beats++) await beat();
  await expectOnePaymentEach();
});

test("looking for dead workers writes and sends nothing for a run that is queued, and reads none that waits", async () => {
  const { aws, stack } = await rehearse();
  const orders = await stack.apply({ trigger, steps: [{ id: "rest", wait: "10m" }] });
  await orders.deliver(items(2));
  const sweeps = async (duration: string) => {
    const from = aws.endpoint.calls.length;
    await aws.advance(duration);
    return new Set(aws.endpoint.calls.slice(from).map(({ operation }) => operation));
  };
  await aws.advance("1m");
  expect(await sweeps("2m")).toEqual(new Set(["Query"]));
  aws.sqs.delivery = "never";
  await orders.deliver([{ id: 2 }, { id: 3 }]);
  expect(await sweeps("3m")).toEqual(new Set(["Query", "BatchGetItem"]));
});
