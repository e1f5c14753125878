import { expect, test, vi } from "vitest";
import { apiHandler } from "../../functions/api.ts";
import { requestBudget, workBudget } from "../../functions/budget.ts";
import { pollHandler } from "../../functions/poll.ts";
import { webhookHandler } from "../../functions/webhook.ts";
import { workerHandler } from "../../functions/worker.ts";
import { MINUTE, SECOND } from "../../shared/values/duration.ts";
import { setUp } from "../support/server.ts";

const withTimeLeft = (ms: number) => ({ getRemainingTimeInMillis: () => ms });
const lambda = withTimeLeft(15 * MINUTE);
const DOMAIN = "abc123.execute-api.eu-west-1.amazonaws.com";

function gatewayEvent(method: string, rawPath: string, more = {}) {
  const requestContext = { domainName: DOMAIN, stage: "$default", http: { method, path: rawPath } };
  return { version: "2.0", rawPath, rawQueryString: "", headers: {}, requestContext, isBase64Encoded: false, ...more };
}

test("API Gateway's events are read as it sends them: plain bodies, and cookies apart", async () => {
  const { server, remote } = await setUp();
  const json = { name: "{{ item.name }}", cookie: "{{ trigger.headers.cookie }}", q: "{{ trigger.query.q }}" };
  await server.apply({ trigger: { type: "webhook" }, steps: [server.step("act", { http: { json } })] });
  const shown = await apiHandler(server.host)(gatewayEvent("GET", "/api/automations/test"), lambda);
  const url = new URL(JSON.parse(shown.body).webhookUrl);
  expect(url.origin).toBe(`https://${DOMAIN}`);

  const request = {
    headers: { "content-type": "application/json" },
    cookies: ["a=1", "b=2"],
    rawQueryString: "q=x%20y",
    body: '{"name":"Zoë"}',
  };
  const answer = await webhookHandler(server.host)(gatewayEvent("POST", url.pathname, request), lambda);
  await server.settle();
  expect([answer.statusCode, remote.calls()[0].json]).toEqual([202, { name: "Zoë", cookie: "a=1; b=2", q: "x y" }]);
});

test("the worker takes a batch side by side, and asks again only for what failed", async () => {
  const { server, remote } = await setUp({ expectFaults: true });
  const automation = await server.apply({ trigger: { type: "webhook" }, steps: [server.step("act")] });
  const sent = vi.spyOn(server.host.queue, "send").mockResolvedValue();
  await automation.deliver();
  await automation.deliver();
  remote.on("/act", () => remote.received("/act", 2).then(() => 200));

  const [first, second] = sent.mock.calls.map(([[{ key }]]) => JSON.stringify(key));
  const Records = [first, "not a key", second].map((body, n) => ({ messageId: `m${n}`, body }));
  expect(await workerHandler(server.host)({ Records }, lambda)).toEqual({
    batchItemFailures: [{ itemIdentifier: "m1" }],
  });
  expect(await automation.statuses()).toEqual(["success", "success"]);
  expect(server.logged("engine.fault")).toMatchObject([{ record: "not a key" }]);
});

test("an event of the wrong shape fails its invocation, and is logged", async () => {
  const { server } = await setUp({ expectFaults: true });
  await expect(pollHandler(server.host)({ automation: "a" }, lambda)).rejects.toThrow(/everyMs/);
  expect(server.logged("engine.fault")).toHaveLength(1);
});

test("work yields while the longest operation still fits, or when the host asks", () => {
  const spent = (minutes: number, more = {}) => workBudget({ ...withTimeLeft(minutes * MINUTE), ...more }).isSpent();
  expect([spent(10.6), spent(10.4), spent(Infinity)]).toEqual([false, true, false]);
  expect(spent(Infinity, { shouldYield: () => true })).toBe(true);
});

test("a request yields before API Gateway gives up on it", () => {
  const now = vi.spyOn(performance, "now").mockReturnValue(0);
  const budget = requestBudget(withTimeLeft(30 * SECOND));
  const spent = [19, 21].map((seconds) => now.mockReturnValue(seconds * SECOND) && budget.isSpent());
  now.mockRestore();
  expect(spent).toEqual([false, true]);
});
