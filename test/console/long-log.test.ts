import fs from "node:fs";
import path from "node:path";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { setUpConsole, textOf } from "./browser.ts";

const FILES = 2000;
const STEPS = 50;

test("a log of 100,000 rows costs a page at a time, and its one failure is a click away", {
  timeout: 300_000,
}, async () => {
  const { server, folder, page, open, region } = await setUpConsole({ scratch: true });
  const inbox = path.join(folder, "in");
  fs.mkdirSync(inbox);
  for (let n = 0; n < FILES; n++) {
    const file = path.join(inbox, `${String(n).padStart(4, "0")}.csv`);
    fs.writeFileSync(file, "");
    fs.utimesSync(file, 0, 0);
  }
  // A skipped step is a row like any other, and far quicker to make.
  const steps = Array.from({ length: STEPS - 1 }, (_, n) => ({ id: `s${n}`, if: "false", needs: [], set: n }));
  const last = { id: "last", set: '{{ item.stem = "1999" ? $error("the odd one out") : 1 }}' };
  const automation = await server.apply({
    trigger: { type: "files", every: "1d", from: `${pathToFileURL(inbox)}/` },
    steps: [...steps, last],
  });
  const [run] = await automation.runs();

  let rowsFetched = 0;
  page.on("response", async (response) => {
    if (response.url().includes("/operations"))
      await response.json().then(({ items }) => (rowsFetched += items.length), String);
  });
  const log = region("Run log");

  await open(`/automations/test/runs/${run.id}`);
  await textOf(log).toContain("1–50 of 100,000");
  await page.keyboard.press("]");
  await textOf(log).toContain("51–100 of 100,000");
  await textOf(log.locator("summary").first()).toContain("s0 0001.csv");
  expect(await page.locator("*").count()).toBeLessThan(1500);

  await log.getByRole("link", { name: "Failure 1" }).click();
  await textOf(log.locator("summary")).toMatch(/^Failure last 1999\.csv .*the odd one out[^.]*$/);
  expect(rowsFetched).toBeLessThan(300);
});
