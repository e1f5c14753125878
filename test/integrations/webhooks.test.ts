import { createHmac } from "node:crypto";
import { expect, test } from "vitest";
import { setUp } from "../support/server.ts";

const SECRET = "a-long-shared-secret";
const hmac = (...parts) => parts.reduce((mac, part) => mac.update(part), createHmac("sha256", SECRET)).digest("hex");

async function listening(trigger = {}, step = {}) {
  const { server, remote } = await setUp();
  await server.setSecrets({ HOOK: SECRET });
  const automation = await server.apply({
    trigger: { type: "webhook", ...trigger },
    steps: [server.step("act", step)],
  });
  return { server, remote, automation, items: () => remote.calls("/act").map(({ json }) => json) };
}

test.each([
  ["application/json", Buffer.from('{ "a": 1.0 }'), { a: 1 }],
  ["application/octet-stream", Buffer.from([0xff, 0xfe, 0x00]), { size: 3, base64: "//4A" }],
])("signed %s is accepted, and with one byte changed leaves only a log line", async (type, body, item) => {
  const { server, automation, items } = await listening({ verify: { scheme: "github", secret: "HOOK" } });
  const headers = { "content-type": type, "x-hub-signature-256": `sha256=${hmac(body)}` };
  await automation.deliver(body, headers);
  const forged = await automation.send(body.with(1, 0x0a), headers);
  await server.settle();
  expect([forged.status, items(), await automation.statuses()]).toEqual([401, [item], ["success"]]);
  expect([server.logged("webhook.refused").length, (await automation.show()).penalty.points]).toEqual([1, 0]);
});

test("a form and an empty body are ordinary webhooks", async () => {
  const { automation, items } = await listening();
  await automation.deliver("text=a+b%2Bc&x=1&x=2", { "content-type": "application/x-www-form-urlencoded" });
  await automation.deliver("");
  expect(items()).toEqual([{ text: "a b+c", x: ["1", "2"] }, {}]);
});

test("one event twice at once is answered twice while its step is still running, and runs once", async () => {
  const { remote, automation } = await listening({ key: "item.id" });
  remote.on("/act", "hang");
  const [first, second] = await Promise.all([automation.send({ id: 5 }), automation.send({ id: "5" })]);
  await remote.received("/act");
  expect([first.status, second.status, second.json.runIds]).toEqual([202, 202, first.json.runIds]);
  expect(await automation.runs()).toHaveLength(1);
});

test("a batch that is delivered again with more in it runs only what is new", async () => {
  const { automation, items } = await listening({ items: "body.events", key: "item.id" });
  const [a] = await automation.deliver({ events: [{ id: "a" }] });
  expect(await automation.deliver({ events: [{ id: "a" }, { id: "b" }] })).toEqual([a, expect.any(String)]);
  expect(items()).toEqual([{ id: "a" }, { id: "b" }]);
});

test("Slack's handshake is answered while the automation is stopped", async () => {
  const { server, remote, automation } = await listening(
    { verify: { scheme: "slack", secret: "HOOK" } },
    { retry: { delays: [] } },
  );
  const signed = (event) => {
    const [body, seconds] = [JSON.stringify(event), server.now / 1000];
    return [body, { "x-slack-request-timestamp": seconds, "x-slack-signature": `v0=${hmac(`v0:${seconds}:${body}`)}` }];
  };
  remote.on("/act", 503);
  for (let n = 0; n < 20; n++) await automation.deliver(...signed({ n }));
  expect((await automation.show()).state).toBe("stopped");
  const { status, text } = await automation.send(...signed({ type: "url_verification", challenge: "c-123" }));
  expect([status, text, (await automation.runs()).length]).toEqual([200, expect.stringContaining("c-123"), 20]);
});
