import { expect, test } from "vitest";
import { setUpConsole, soon, textOf } from "./browser.ts";

const DEFINITION = `{
  "id": "test",
  "description": "before",
  "trigger": { "type": "webhook" },
  "steps": [{ "id": "keep", "set": { "account": 8202522731445525543, "rate": 0.12345678901234567890, "zip": "01234", "ok": "true", "<<": " \\n" } }]
}`;

async function setUpEditor() {
  const setting = await setUpConsole();
  await setting.server.api("PUT", "/automations/test", DEFINITION);
  await setting.open("/automations/test/definition");
  const area = setting.page.getByLabel("Definition, as YAML");
  const edit = async (from, to) => area.fill((await area.inputValue()).replace(from, to));
  const stored = () => setting.server.request("GET", "/automations/test");
  return { ...setting, area, edit, stored };
}

test("an edit changes what was edited and nothing else", async () => {
  const { page, area, edit, stored } = await setUpEditor();
  await edit("before", "after");
  await area.press("Control+s");
  await textOf(page.getByRole("status")).toBe("Applied version 2.");

  const { json, text } = await stored();
  expect(json.definition.description).toBe("after");
  expect(text).toContain(
    '{"account":8202522731445525543,"rate":0.12345678901234567890,"zip":"01234","ok":"true","<<":" \\n"}',
  );
});

test("problems are marked at their lines, and keep the edit from being applied", async () => {
  const { page, area, press, region, stored } = await setUpEditor();
  const marked = () => page.locator(".lines .bad").evaluateAll((lines) => lines.map((line) => line.dataset.line));

  await area.fill(
    "id: test\ntrigger:\n  type: webhook\nsteps:\n  - id: keep\n    set: 1\nretry:\n  times: 2\n  after: 5m\n",
  );
  await textOf(region("Problems")).toMatch(/Line 9 retry\.after .*1h/);
  expect(await marked()).toEqual(["9"]);
  await press("Apply");
  await soon(() => area.evaluate((element) => element === document.activeElement)).toBe(true);

  await area.fill("id: test\ntrigger:\n  type: webhook\n  type: poll\n");
  await soon(marked).toEqual(["4"]);
  expect((await stored()).json.version).toBe(1);
});

test("an edit survives a reload, and does not silently overwrite someone else's", async () => {
  const { server, page, area, edit, press, stored } = await setUpEditor();
  await edit("before", "mine");
  await page.reload();
  await server.api("PUT", "/automations/test", DEFINITION.replace("before", "theirs"));

  await textOf(page.getByRole("alert")).toContain("Version 2 was applied while you were editing");
  expect(await area.inputValue()).toContain("mine");
  await press("Overwrite version 2");
  await soon(async () => (await stored()).json.definition.description).toBe("mine");
});

test("the starter definition makes an automation, but never replaces one", async () => {
  const { page, open, press } = await setUpConsole();
  await open();
  await page.getByRole("link", { name: "write the first one here" }).click();
  await press("Create");
  await textOf(page.getByRole("heading", { level: 1 })).toBe("greeting");

  await open("/new");
  await press("Create");
  await textOf(page.getByRole("alert")).toContain("There is already an automation greeting");
});
