import { readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { loadSource } from "../../shared/definition/source.ts";
import { ledgerAt } from "../engine/terms.ts";
import { send } from "../support/client.ts";
import { setUp } from "../support/server.ts";

async function example(name) {
  const { server, remote, folder } = await setUp();
  await server.setSecrets({ APP_TOKEN: "app-token", CHAT_TOKEN: "chat-token" });
  const file = `examples/waiting/${name}.yaml`;
  const vars = { APP_API: remote.url(), CHAT_API: remote.url(), EXPORTS: pathToFileURL(folder).href };
  const automation = await server.apply(loadSource(readFileSync(file, "utf8"), file, vars).input);
  return { server, remote, folder, automation };
}

test("a reminder goes after three days to whoever has not activated, even during an outage of the mailer", async () => {
  const { server, remote, automation } = await example("signup-reminder");
  const activated = new Set(["ana"]);
  const mails = ledgerAt(remote, "/mails");
  mails.refuse = () => 503;
  for (const name of ["ana", "ben", "cy"]) {
    remote.on(`/users/${name}`, () => ({ json: { activated: activated.has(name) } }));
    await automation.deliver({ user_id: name, email: `${name}@example.com` });
  }
  await server.restart("71h");
  await server.advance("59m");
  expect([remote.calls(), (await automation.show()).health.status]).toEqual([[], "ok"]);

  await server.advance("1h");
  activated.add("ben");
  mails.refuse = () => undefined;
  await server.advance("6h");
  expect(mails.entries.map(({ to }) => to)).toEqual(["cy@example.com"]);
  expect(await automation.show()).toMatchObject({ unresolved: 0, retrying: 0 });
});

test("a refund over 500 is paid once it is approved, once, and an unanswered one never", async () => {
  const { server, remote, automation } = await example("refund-approval");
  const refunds = ledgerAt(remote, "/refunds");
  const amounts = { small: 20, approved: 900, declined: 800, ignored: 700 };
  for (const [id, amount] of Object.entries(amounts)) await automation.deliver({ id, order: id, amount });
  const [approved, declined] = remote.calls("/messages").map(({ json }) => json);

  refunds.refuse = () => 503;
  await send("GET", declined.approve);
  await send("POST", declined.decline);
  await send("POST", approved.approve);
  await send("POST", approved.decline);
  await server.advance("30m");
  refunds.refuse = () => undefined;
  await server.advance("30d");
  expect(refunds.entries.map(({ order }) => order)).toEqual(["small", "approved"]);
  expect(remote.calls("/messages")).toHaveLength(3);
  expect((await automation.runs({ unresolved: "true" })).map(({ label }) => label)).toEqual(["ignored"]);
});

test("an export is started once, asked about until it is done, and downloaded by a link that is still good", async () => {
  const { server, remote, folder, automation } = await example("nightly-export");
  remote.on("/exports", { json: { id: 7 } });
  const done = (link) => ({ json: { state: "done", url: remote.url(link) } });
  remote.on("/exports/7", { json: { state: "running" } }, 503, done("/expired"), done("/file"));
  remote.on("/expired", 403);
  remote.on("/file", { body: "id\n1\n", headers: { "content-type": "text/csv" } });
  await server.advance("4h");
  expect(readFileSync(`${folder}/orders-2027-03-01.csv`, "utf8")).toBe("id\n1\n");
  expect([remote.calls("/exports").length, await automation.statuses()]).toEqual([1, ["partial_failure", "success"]]);
});
