import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { loadSource } from "../../shared/definition/source.ts";
import { ledgerAt, range } from "../engine/terms.ts";
import { setUp } from "../support/server.ts";

test("the README's example does through two days of outage what the README says", async () => {
  const { server, remote } = await setUp();
  const [, text] = /```yaml\n(.*?)```/s.exec(readFileSync("README.md", "utf8"));
  const orders = await server.apply(loadSource(text.replaceAll(/https:\/\/[\w.]+/g, remote.url()), "README").input);
  const deals = range(25).map((number) => ledgerAt(remote, `/deals/${number}`));
  const mails = ledgerAt(remote, "/send");

  for (const deal of deals) deal.refuse = () => 503;
  for (const status of ["paid", "shipped", "shipped"]) {
    for (const number of range(25))
      await orders.deliver({ event_id: `${number} ${status}`, order: { number, status, email: `${number}@x` } });
    await server.advance("16h");
  }
  expect((await orders.show()).state).toBe("stopped");
  for (const deal of deals) deal.refuse = () => undefined;
  await server.advance("7h");

  expect(deals.map(({ entries }) => entries.map(({ status }) => status))).toEqual(deals.map(() => ["paid", "shipped"]));
  expect(mails.entries.map(({ to }) => to).sort()).toEqual(
    range(25)
      .map((number) => `${number}@x`)
      .sort(),
  );
  expect((await orders.show()).health.status).toBe("ok");
});
