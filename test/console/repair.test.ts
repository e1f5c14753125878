import fs from "node:fs";
import path from "node:path";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { setUpConsole, soon, textOf } from "./browser.ts";

const webhook = { trigger: { type: "webhook" }, label: "item.name" };

function folderWith(folder, name, text) {
  const made = path.join(folder, name);
  fs.mkdirSync(made);
  fs.writeFileSync(path.join(made, "a.csv"), text);
  fs.utimesSync(path.join(made, "a.csv"), 0, 0);
  return `${pathToFileURL(made)}/`;
}

test("a run shows the request beside the whole answer, its attempts, its headers and its version", async () => {
  const { server, remote, page, open, region } = await setUpConsole();
  const problem = JSON.stringify({ detail: "x".repeat(600), hint: "the very end" });
  remote.on("/crm", 503, { status: 400, headers: { "content-type": "application/problem+json" }, body: problem });
  const steps = [server.step("crm", { http: { json: { name: "{{ item.name }}", city: "{{ item.ctiy }}" } } })];
  const orders = await server.apply({ ...webhook, steps });
  const [run] = await orders.deliver({ name: "Zoë", city: "Gent" }, { "x-shop-topic": "orders/paid" });
  await server.advance("15s");
  await server.apply({ ...webhook, steps, description: "later" });

  await open(`/automations/test/runs/${run}`);
  await textOf(region("Request")).toMatch(/POST .*\/crm.*"name": "Zoë".*Yielded nothing.*item\.ctiy/);
  await textOf(region("Answer")).toMatch(/400.*the very end/);
  await textOf(page.getByRole("list", { name: "Attempts" })).toMatch(
    /Attempt 1 .*00:00:00.*503.*Attempt 2 .*00:00:15.*400/,
  );
  await region("Item").locator("summary").click();
  await textOf(region("Item")).toContain("x-shop-topic: orders/paid");
  await region("Details").getByRole("link", { name: "version 1" }).click();
  await textOf(region("Version 1")).toContain("item.ctiy");
});

test("a bad event is corrected with nothing sent twice, and a mask is never sent", async () => {
  const { server, remote, page, open, press, region } = await setUpConsole();
  remote.on("/ship", ({ json }) => (json.zip === "9000" ? 200 : 400));
  const orders = await server.apply({ ...webhook, steps: [server.step("charge"), server.step("ship")] });
  const [run] = await orders.deliver({ name: "first", zip: "none", token: "tok-0123456789" });

  await open(`/automations/test/runs/${run}`);
  const shown = await region("Item").locator("pre").innerText();
  await open("/automations/test");
  await press("Run now");
  await page.getByLabel("Item, as JSON").fill(shown);
  await press("Run");
  await textOf(page.getByRole("alert")).toContain("item.token holds a mask");

  await open(`/automations/test/runs/${run}`);
  await press("Edit and retry");
  await textOf(region("What the retry does")).toContain("charge done, and not sent again ship sent");
  await page.getByLabel("Item, as JSON").fill(shown.replace("none", "9000"));
  await press("Retry now");
  await textOf(region("Retries")).toContain("Retry 1 Success edited");
  await textOf(region("Correction")).toContain('{ "zip": "9000" }');
  expect(remote.calls("/charge")).toHaveLength(1);
  expect(remote.calls("/ship").at(-1).json).toEqual({ name: "first", zip: "9000", token: "tok-0123456789" });
});

test("the retry dialog says what would be sent again, and on which version", async () => {
  const { server, remote, page, open, press, region } = await setUpConsole();
  const plan = region("What the retry does");
  const pay = server.step("pay", { repeatable: false });
  remote.on("/pay", "hang");
  const orders = await server.apply({ ...webhook, steps: [server.step("book"), pay] });
  const [run] = (await orders.send({ name: "first" })).json.runIds;
  await remote.received("/pay");
  await server.api("POST", `${orders.path}/runs/${run}/cancel`);
  const rename = (step) =>
    server.api("PUT", orders.path, { ...webhook, id: "test", steps: [{ ...step, id: "enter" }, pay] });

  await rename(server.step("book"));
  await open(`/automations/test/runs/${run}`);
  await press("Retry");
  await textOf(plan).toBe(
    "It runs on version 2, and this run was on version 1. enter done, and not sent again pay sent again, and may have arrived before",
  );
  await page.getByLabel("Steps").getByText("Also redo book").waitFor({ state: "attached" });
  await rename(server.step("elsewhere"));
  await textOf(plan).toContain("enter new: it may repeat book, which succeeded");
  await page.getByRole("dialog").getByLabel("Plan").selectOption("resume");
  await page.getByRole("dialog").getByLabel("Steps").selectOption("book");
  await textOf(plan).toContain("It runs on version 1. book sent again, although it succeeded");
});

test("a file run whose files a later listing took names that run, and offers no empty retry", async () => {
  const { server, remote, folder, page, open, press, region } = await setUpConsole();
  remote.on("/upload", 400, 200);
  const reports = await server.apply({
    trigger: { type: "files", every: "1h", from: folderWith(folder, "in", "a") },
    steps: [server.step("upload")],
  });
  await server.advance("1h");
  const [failed, later] = await reports.runs();

  await open(`/automations/test/runs/${failed.id}`);
  await textOf(region("Details")).toContain(`Taken over by ${later.id}`);
  await press("Retry");
  await textOf(region("What the retry does")).toMatch(new RegExp(`${later.id} has taken 1 file over.*Nothing is left`));
  expect(await page.getByRole("button", { name: "Retry now" }).isDisabled()).toBe(true);
});

test("a delete that a skipped copy blocks says so", async () => {
  const { server, folder, page, open } = await setUpConsole();
  const reports = await server.apply({
    trigger: { type: "files", every: "1h", from: folderWith(folder, "in", "new") },
    steps: [
      { id: "keep", copy: { to: folderWith(folder, "out", "older"), ifExists: "skip" } },
      { id: "clear", delete: {} },
    ],
  });
  const [run] = await reports.runs();
  await open(`/automations/test/runs/${run.id}`);
  await textOf(page.getByRole("listitem", { name: "clear" })).toMatch(
    /Blocked.*The copy was skipped, so the file stays/,
  );
});

test("a run says which callback it waits for and until when, and a person can answer it", async () => {
  const { server, remote, page, open, press } = await setUpConsole();
  const steps = [
    { id: "approval", wait: { callback: true, within: "2d" } },
    server.step("pay", { http: { json: "{{ steps.approval.body }}" } }),
  ];
  const [run] = await (await server.apply({ ...webhook, steps })).deliver({ name: "refund" });

  await open(`/automations/test/runs/${run}`);
  await textOf(page.getByRole("article")).toMatch(/Step approval is waiting for a callback.*up in 2d/);
  await textOf(page.locator(".page-header")).toContain("Cancel run");
  await press("Answer");
  await page.getByLabel("Body, as JSON").fill('{ "approved": true }');
  await press("Send the answer");
  await soon(() => remote.calls("/pay").map(({ json }) => json)).toEqual([{ approved: true }]);
});
