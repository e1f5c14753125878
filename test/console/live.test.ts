import { expect, test } from "vitest";
import { setUpConsole, soon, textOf } from "./browser.ts";

const webhook = { trigger: { type: "webhook" }, label: "item.name", steps: [{ id: "keep", set: "{{ item }}" }] };

test("the keyboard alone gets to a run's output and back", async () => {
  const { server, page, open } = await setUpConsole();
  const automation = await server.apply(webhook);
  for (const name of ["first", "second"]) await automation.deliver({ name });
  const heading = page.getByRole("heading", { level: 1 });
  async function onceThere(text, ...keys) {
    await textOf(page.locator("[data-row]")).toContain(text);
    for (const key of keys) await page.keyboard.press(key);
  }

  await open();
  await onceThere("test", "j", "Enter");
  await onceThere("second first", "j", "j", "Enter");
  await onceThere("Success", "j", "Enter");
  await textOf(page.locator("details pre")).toBe('{ "name": "first" }');

  await page.keyboard.press("?");
  await textOf(page.getByRole("dialog")).toContain("Up one level");
  await page.keyboard.press("Escape");
  await page.keyboard.press("u");
  await textOf(heading).toBe("test");
  await onceThere("second", "/", "a", "u");
  expect(await page.getByRole("searchbox").inputValue()).toBe("au");
});

test("new runs appear by themselves, but never push away the focus or a selection", async () => {
  const { server, page, open, region } = await setUpConsole();
  const automation = await server.apply(webhook);
  const rows = region("Runs").locator("[data-row]");
  await open("/automations/test");
  await automation.deliver({ name: "watched" });
  await textOf(rows).toBe("watched");

  await page.keyboard.press("j");
  await rows.selectText();
  for (let n = 0; n < 30; n++) await automation.deliver({ name: `newer ${n}` });
  await automation.post("pause");
  await textOf(page.getByRole("article")).toContain("Paused");
  await textOf(region("Runs")).toContain("Show newer runs");
  expect(await page.evaluate(() => [document.activeElement.textContent, String(getSelection())])).toEqual([
    "watched",
    "watched",
  ]);

  await page.getByRole("button", { name: "Show newer runs" }).click();
  await textOf(rows.first()).toBe("newer 29");
});

test("a hidden tab asks nothing, and catches up when it is shown", async () => {
  const { server, page, open } = await setUpConsole();
  await page.clock.install();
  await open();
  await textOf(page.getByRole("main")).toContain("No automations yet");
  const setHidden = (hidden) =>
    page.evaluate((value) => {
      Object.defineProperty(document, "hidden", { value, configurable: true });
      document.dispatchEvent(new Event("visibilitychange"));
    }, hidden);

  await setHidden(true);
  const asked = [];
  page.on("request", (request) => asked.push(request.url()));
  await server.apply(webhook);
  await page.clock.runFor("05:00");
  expect(asked).toEqual([]);

  await setHidden(false);
  await textOf(page.getByRole("table")).toContain("test");
});

test("while the server is away the page says so and keeps what it knew", async () => {
  const { server, page, open } = await setUpConsole();
  await server.apply(webhook);
  await open();
  await textOf(page.getByRole("table")).toContain("test");

  server.options.port = Number(new URL(server.url).port);
  await server.close(0);
  await textOf(page.getByRole("alert")).toContain("The server cannot be reached");
  await textOf(page.getByRole("table")).toContain("test");

  await server.start();
  await soon(() => page.getByRole("alert").count()).toBe(0);
});

test("the theme follows the system until it is switched", async () => {
  const { page, open } = await setUpConsole({}, { colorScheme: "dark" });
  const isDark = () => page.evaluate(() => Number(/\d+/.exec(getComputedStyle(document.body).backgroundColor)) < 128);
  await open();
  expect(await isDark()).toBe(true);

  await page.keyboard.press("t");
  await page.reload();
  await soon(isDark).toBe(false);
});
