import { expect, test } from "vitest";
import { rehearse } from "./rehearsal/rehearse.ts";

async function pollEvery(every: string, ...replies) {
  const { aws, stack, remote } = await rehearse();
  remote.on("/orders", ...replies);
  const trigger = { type: "poll", every, request: { url: remote.url("/orders") } };
  const orders = await stack.apply({ trigger, steps: [stack.step("crm")] });
  const expressions = () => [...aws.scheduler.schedules.values()].map((each) => each.ScheduleExpression);
  const minutes = () => remote.calls("/orders").map(({ at }) => at / 60);
  return { aws, stack, remote, orders, expressions, minutes };
}

test("the ladder goes up to the stop and back, and the schedule follows each level", { timeout: 180_000 }, async () => {
  const { aws, stack, remote, orders, expressions, minutes } = await pollEvery("1m", { json: [] }, 503);
  const expected = [0];
  const interval = (points: number) => 1 + (points >= 15 ? 60 : points >= 10 ? 30 : points >= 3 ? 10 : 0);
  const pollAt = async (points: number) => {
    expect((await orders.show()).penalty.points).toBe(points);
    expect(expressions()).toEqual([points < 3 ? "rate(1 minute)" : `rate(${interval(points)} minutes)`]);
    expected.push(expected.at(-1) + interval(points));
    await aws.advance(`${interval(points)}m`);
    expect(minutes()).toEqual(expected);
  };

  for (let points = 0; points < 15; points++) await pollAt(points);
  remote.on("/orders", { json: [] });
  for (const points of [15, 10, 3]) await pollAt(points);
  remote.on("/orders", 503);
  for (let points = 0; points < 20; points++) await pollAt(points);

  expect(await orders.show()).toMatchObject({ state: "stopped", penalty: { points: 20 }, nextFireAt: null });
  expect(expressions()).toEqual([]);
  expect(stack.logged("automation.stopped")).toMatchObject([{ automation: "test", AutomationsStopped: 1 }]);
  expect(stack.logged("automation.slowed")[0]).toMatchObject({ AutomationsSlowed: 1 });
  expect(stack.logged("trigger.failing")[0]).toMatchObject({ TriggersFailing: 1 });
  await aws.skip("3h");
  expect(minutes()).toEqual(expected);

  remote.on("/orders", { json: [{ id: 7 }] });
  await orders.post("resume");
  await aws.advance("1m");
  expect(expressions()).toEqual(["rate(1 minute)"]);
  expect(remote.calls("/crm").map(({ json }) => json)).toEqual([{ id: 7 }]);
});

test("a step's points slow the schedule between two polls", async () => {
  const items = { json: [{ id: 1 }, { id: 2 }, { id: 3 }] };
  const { aws, remote, orders, expressions, minutes } = await pollEvery("5m", { json: [] }, items);
  remote.on("/crm", 503);
  await aws.advance("8m");
  expect((await orders.show()).penalty.points).toBe(3);
  expect(expressions()).toEqual(["rate(15 minutes)"]);
  await aws.advance("12m");
  expect(minutes()).toEqual([0, 5, 20]);
});

test("a tick that comes twice polls once, and one after a pause not at all", async () => {
  const { aws, orders, minutes } = await pollEvery("5m", { json: [] });
  const [{ Target }] = aws.scheduler.schedules.values();
  await aws.advance("5m");
  await aws.lambda.invoke(Target.Arn, JSON.parse(Target.Input));
  await orders.post("pause");
  await aws.advance("5m");
  await aws.lambda.invoke(Target.Arn, JSON.parse(Target.Input));
  expect(minutes()).toEqual([0, 5]);
});

test("a schedule that vanished is made again", async () => {
  const { aws, expressions, minutes } = await pollEvery("5m", { json: [] });
  aws.scheduler.schedules.clear();
  await aws.advance("1h");
  expect(expressions()).toEqual(["rate(5 minutes)"]);
  expect(minutes().at(-1)).toBeGreaterThanOrEqual(55);
});

test("deleting an automation removes its schedule and its blobs", async () => {
  const large = { json: [{ id: 1, text: "x".repeat(100_000) }] };
  const { aws, stack, remote, expressions } = await pollEvery("1m", { json: [] }, large);
  const blobs = aws.template
    .all("AWS::S3::Bucket")
    .find(({ id }) => id.includes("Blobs"))
    .id.toLowerCase();
  await aws.advance("1m");
  expect(remote.calls("/crm")[0].json).toEqual(large.json[0]);
  expect(await stack.objects(blobs)).not.toEqual({});

  await stack.api("DELETE", "/automations/test");
  await aws.advance("40m");
  expect(expressions()).toEqual([]);
  expect(await stack.objects(blobs)).toEqual({});
});

test("cron fires by the sweeper, with no schedule", async () => {
  const { aws, stack, remote } = await rehearse();
  await stack.apply({ trigger: { type: "schedule", cron: "*/20 * * * *" }, steps: [stack.step("report")] });
  await aws.advance("41m");
  expect(remote.calls().map(({ at }) => at / 60)).toEqual([20, 40]);
  expect(aws.scheduler.schedules.size).toBe(0);
});

test("ticks that are up to a minute late give one poll each, and no Scheduler call", async () => {
  const { aws, minutes } = await pollEvery("1m", { json: [] });
  const seconds = [0, 59, 1, 30, 58, 59, 0, 12];
  aws.scheduler.lateness = (at) => seconds[(at / 60_000) % seconds.length] * 1000;
  aws.endpoint.calls.length = 0;
  await aws.advance(17 * 60_000 - 1);
  expect(minutes().map(Math.floor)).toEqual(Array.from({ length: 17 }, (_, minute) => minute));
  expect(aws.endpoint.calls.filter(({ service }) => service === "scheduler")).toEqual([]);
});

test("polls on request earn points, the API re-arms the schedule, and its old ticks are ignored", async () => {
  const { aws, orders, expressions, minutes } = await pollEvery("5m", { json: [] }, 503);
  const [{ Target }] = aws.scheduler.schedules.values();
  for (let polls = 0; polls < 3; polls++) await orders.post("run");
  expect(expressions()).toEqual(["rate(15 minutes)"]);
  await aws.advance("5m");
  await aws.lambda.invoke(Target.Arn, JSON.parse(Target.Input));
  await aws.advance("10m");
  expect(minutes()).toEqual([0, 0, 0, 0, 15]);
});
