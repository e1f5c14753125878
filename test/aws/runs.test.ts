import { createHmac } from "node:crypto";
import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { batchesOf, rehearse } from "./rehearsal/rehearse.ts";

const trigger = { type: "webhook" };

test("a step is retried after 15, 30 and 60 seconds, by SQS delays", async () => {
  const { aws, stack, remote } = await rehearse();
  remote.on("/crm", 503);
  const orders = await stack.apply({ trigger, steps: [stack.step("crm")] });
  const [run] = await orders.deliver({ id: 1 });
  await aws.advance("3m");

  expect(remote.calls().map(({ at }) => at)).toEqual([0, 15, 45, 105]);
  expect(aws.sqs.delays).toEqual(expect.arrayContaining([15, 30, 60]));
  expect(await orders.operations(run)).toMatchObject([{ status: "failure", attempts: 4 }]);
  expect(stack.logged("step.failed")).toMatchObject([{ level: "WARN", automation: "test", run, step: "crm" }]);
  expect(stack.logged("run.gave_up")).toMatchObject([{ run, RunsGivenUp: 1 }]);
});

test("a run is retried a day later, and does only what failed", async () => {
  const { aws, stack, remote } = await rehearse();
  remote.on("/second", 400, 200);
  const steps = [stack.step("first"), stack.step("second")];
  const orders = await stack.apply({ trigger, steps, retry: { after: "24h", times: 1 } });
  await orders.deliver({ id: 1 });
  await aws.advance("20m");
  await aws.skip("23h");
  await aws.advance("41m");

  expect(remote.calls().map(({ path, at }) => [path, at])).toEqual([
    ["/first", 0],
    ["/second", 0],
    ["/second", 86_400],
  ]);
  expect(await orders.statuses()).toEqual(["partial_failure", "success"]);
});

test("wake-ups that come twice, to two workers at once, send each step once", async () => {
  const { aws, stack, remote } = await rehearse({ edit: batchesOf(1) });
  remote.on("/second", 503, 200);
  const orders = await stack.apply({ trigger, steps: [stack.step("first"), stack.step("second")] });
  aws.sqs.delivery = "twice";
  await orders.deliver({ id: 1 });
  await aws.advance("20m");

  expect(aws.lambda.peak.worker).toBeGreaterThan(1);
  expect(remote.calls().map(({ path }) => path)).toEqual(["/first", "/second", "/second"]);
  expect(await orders.statuses()).toEqual(["success"]);
});

test("with every wake-up lost for a while, the sweeper finishes the run", async () => {
  const { aws, stack, remote } = await rehearse();
  const orders = await stack.apply({ trigger, steps: [stack.step("crm")] });
  aws.sqs.delivery = "never";
  await orders.deliver({ id: 1 });
  await aws.advance("20m");
  expect(remote.calls()).toEqual([]);

  aws.sqs.delivery = "once";
  await aws.advance("40m");
  expect(remote.calls()).toHaveLength(1);
  expect(await orders.statuses()).toEqual(["success"]);
  expect(stack.logged("sweep.finished")[0]).toMatchObject({ Sweeps: 1 });
});

test("lost answers and throttling make no second run, and no second call", async () => {
  const { aws, stack, remote } = await rehearse();
  const orders = await stack.apply({ trigger, steps: [stack.step("first"), stack.step("second")] });
  aws.endpoint.spoil("PutItem", ...Array(4).fill(["lost", "throttled", undefined]).flat());
  aws.endpoint.spoil("SendMessageBatch", "partly", "lost");
  await orders.deliver({ id: 1 });
  expect(remote.calls().map(({ path }) => path)).toEqual(["/first", "/second"]);
  expect(await orders.statuses()).toEqual(["success"]);
});

test("an answer that the table refuses for a while is kept, and not asked for again", async () => {
  const { aws, stack, remote } = await rehearse({ expectFaults: true });
  const orders = await stack.apply({ trigger, steps: [stack.step("crm")] });
  remote.on("/crm", () => void aws.endpoint.spoil("PutItem", "denied", "denied", "denied"), 200);
  await orders.deliver({ id: 1 });
  expect(await orders.statuses()).toEqual(["success"]);
  expect([remote.calls().length, stack.logged("engine.fault").length]).toEqual([1, 3]);
});

test("a webhook that cannot be stored is not acknowledged", async () => {
  const { aws, stack } = await rehearse({ expectFaults: true });
  const orders = await stack.apply({ trigger, steps: [stack.step("crm")] });
  aws.endpoint.spoil("PutItem", "denied");
  expect((await orders.send({ id: 1 })).status).toBe(503);
  expect(stack.logged("engine.fault")).toMatchObject([{ level: "ERROR", EngineFaults: 1 }]);
  expect(await orders.runs()).toEqual([]);
});

test("a run may wake itself more often than Lambda's loop detection allows", async () => {
  const { aws, stack, remote } = await rehearse();
  const ids = ["a", "b", "c", "d", "e", "f"];
  for (const id of ids) remote.on(`/${id}`, 503, 503, 503, 200);
  const retry = { delays: ["1s", "1s", "1s"] };
  const orders = await stack.apply({ trigger, steps: ids.map((id) => stack.step(id, { retry })) });
  await orders.deliver();
  await aws.advance("18s");
  expect(await orders.statuses()).toEqual(["success"]);
});

test("a signed binary webhook is checked against a secret in Parameter Store", async () => {
  const { aws, stack, remote } = await rehearse();
  await stack.api("PUT", "/secrets/SIGNING", { value: "a-signing-secret" });
  const orders = await stack.apply({
    trigger: { ...trigger, verify: { scheme: "github", secret: "SIGNING" } },
    steps: [stack.step("crm", { http: { headers: { authorization: "{{ secrets.SIGNING }}" } } })],
  });
  const body = Buffer.from("name=Zo%C3%AB");
  const headers = {
    "content-type": "application/x-www-form-urlencoded",
    "x-hub-signature-256": `sha256=${createHmac("sha256", "a-signing-secret").update(body).digest("hex")}`,
  };
  await orders.deliver(body, headers);
  expect((await orders.send(Buffer.from("name=Zoe"), headers)).status).toBe(401);

  expect(remote.calls()).toMatchObject([{ json: { name: "Zoë" }, headers: { authorization: "a-signing-secret" } }]);
  expect(await stack.list("/secrets")).toEqual([{ name: "SIGNING" }]);
  expect(aws.lambda.log.join("\n")).not.toContain("a-signing-secret");
  await stack.api("DELETE", "/secrets/SIGNING");
  expect(aws.ssm.parameters.size).toBe(0);
});

test("a webhook of megabytes is held while paused, shown, and run on resume", async () => {
  const { aws, stack, remote } = await rehearse();
  const item = { text: "é".repeat(2_000_000) };
  const orders = await stack.apply({ trigger, steps: [stack.step("crm")] });
  await orders.post("pause");
  const [run] = await orders.deliver(item);
  await aws.skip("60d");
  const shown = await orders.run(run);
  expect([shown.status, shown.item.text === item.text]).toEqual(["held", true]);

  await orders.post("resume");
  await aws.advance("5s");
  expect(remote.calls().map(({ json }) => json.text === item.text)).toEqual([true]);
});

test("a private host is refused unless the stack allows it", async () => {
  const { stack, remote } = await rehearse();
  const url = remote.url("/crm").replace("127.0.0.1", "localhost");
  const orders = await stack.apply({ trigger, steps: [{ id: "crm", http: { url } }] });
  const [run] = await orders.deliver();
  expect(await orders.operations(run)).toMatchObject([{ error: { kind: "invalid" } }]);
  expect(remote.calls()).toEqual([]);
});

test("cancel and bulk retry work with the API function's grants", async () => {
  const { aws, stack, remote } = await rehearse();
  remote.on("/crm", 400, 503, 200);
  const orders = await stack.apply({ trigger, label: "item.name", steps: [stack.step("crm")] });
  await orders.deliver({ name: "failed" });
  const [waiting] = await orders.deliver({ name: "waiting" });
  await aws.advance("1s");
  await orders.post(`runs/${waiting}/cancel`);
  await orders.post("retry");
  await aws.advance("1m");
  expect(await orders.statuses()).toEqual(["failure", "canceled", "success"]);
  expect(await orders.runs({ status: "canceled" })).toMatchObject([{ id: waiting }]);
  expect(await orders.runs({ label: "failed" })).toHaveLength(2);
});

test("a body that API Gateway has garbled is refused, and each way round that the refusal names works", async () => {
  const { stack, remote } = await rehearse();
  const people = await stack.apply({ trigger: { type: "webhook" }, steps: [stack.step("crm")] });
  const post = async (body: Buffer, type: string, more = {}) => {
    const answer = await fetch(people.webhookUrl, { method: "POST", body, headers: { "content-type": type, ...more } });
    await stack.settle();
    return answer.status;
  };
  const [table, packed] = [Buffer.from("id,name\n1,Zoë\n", "latin1"), gzipSync('{"name":"Zoë"}')];
  const gzip = { "content-encoding": "gzip" };

  expect(await post(table, "text/csv; charset=windows-1252")).toBe(400);
  expect(await post(packed, "application/json", gzip)).toBe(400);
  expect(stack.logged("webhook.refused").map(({ message }) => /API Gateway/.test(message))).toEqual([true, true]);

  await post(table, "application/csv; charset=windows-1252");
  await post(packed, "application/octet-stream", gzip);
  await post(Buffer.from("<name>Zoë</name>", "latin1"), "application/octet-stream; charset=windows-1252");
  await post(Buffer.from('{"name":"the sender\'s own \uFFFD"}'), "application/json");
  expect(remote.calls().map(({ json }) => json)).toEqual([
    [{ id: "1", name: "Zoë" }],
    { name: "Zoë" },
    { name: "Zoë" },
    { name: "the sender's own \uFFFD" },
  ]);
});

test("the webhook function loads JSONata, parsers and charset tables when a request needs them", async () => {
  const { stack, remote } = await rehearse();
  const orders = await stack.apply({ trigger, label: "$uppercase($string(item))", steps: [stack.step("crm")] });
  const [form] = await orders.deliver("city=%93%8C%8B%9E", {
    "content-type": "application/x-www-form-urlencoded; charset=shift_jis",
  });
  await orders.deliver("<city>Bath</city>", { "content-type": "application/xml" });
  expect(remote.calls("/crm").map(({ json }) => json)).toEqual([{ city: "東京" }, { city: "Bath" }]);
  expect(await orders.run(form)).toMatchObject({ label: '{"CITY":"東京"}' });
});
