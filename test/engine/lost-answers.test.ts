import { describe, expect, test } from "vitest";
import { setUp } from "../support/server.ts";
import { noRetries, range, webhook } from "./terms.ts";

const ALL = range(8);

/** A book that honours keys. The first call with row 4 is booked, and then gets `reply` for an answer. */
async function booking(reply = "reset", batch = 4) {
  const { server, remote } = await setUp();
  const [keys, book] = [new Set(), { rows: [], reply, takesAtMost: Infinity }];
  remote.on("/book", ({ json, headers }) => {
    const rows = [json.rows ?? json].flat();
    if (rows.length > book.takesAtMost) return 504;
    if (!keys.has(headers["idempotency-key"])) book.rows.push(...rows);
    keys.add(headers["idempotency-key"]);
    return rows.includes(4) ? book.reply : 200;
  });
  const apply = (edit) => {
    const step = server.step("book", { each: "item.rows", ...noRetries, http: { json: "{{ element }}" }, ...edit });
    return server.apply({ trigger: webhook, steps: [step] });
  };
  const orders = await apply({ batch });
  /** Gives the retry's status, and its error. */
  const retry = async (edit, terms = {}) => {
    book.reply = 200;
    await apply(edit);
    await orders.post(`runs/${(await orders.runs()).at(-1).id}/retry`, terms);
    const { status, firstFailure } = (await orders.runs()).at(-1);
    return firstFailure ? `${status}: ${firstFailure.message}` : status;
  };
  return { server, remote, book, orders, retry, booked: () => book.rows.toSorted() };
}

describe("a batch whose answer was lost", () => {
  test.each([
    [4, 3, "reset"],
    [4, 3, 504],
    [4, undefined, "reset"],
    [1, undefined, "reset"],
  ])("is booked once when batch %s becomes %s (%s)", async (from, batch, reply) => {
    const { orders, retry, booked } = await booking(reply, from);
    await orders.deliver({ rows: ALL });
    expect([await retry({ batch }), booked()]).toEqual(["success", ALL]);
  });

  test.each(["a crash", "a cancel"])("to %s is booked once too", async (cause) => {
    const { server, remote, book, orders, retry, booked } = await booking("hang");
    const [id] = (await orders.send({ rows: ALL })).json.runIds;
    await remote.received("/book", 2);
    book.reply = 401;
    if (cause === "a cancel") await server.api("POST", `${orders.path}/runs/${id}/cancel`, {});
    await server.restart();
    await server.settle();
    expect([await retry({ batch: 3 }), booked()]).toEqual(["success", ALL]);
  });

  describe.each([
    ["where takes a row out", { batch: 4, where: "element != 5" }],
    ["its rows are to go singly, in another body", { http: { json: { rows: "{{ element }}" } } }],
  ])("if %s", (_, edit) => {
    test("waits in sight, and goes under its key once the edit is undone", async () => {
      const { orders, retry, booked } = await booking();
      await orders.deliver({ rows: ALL });
      for (const mode of ["replan", "resume", "replan"])
        expect(await retry(edit, { mode })).toMatch(/^failure: .*may have arrived.*force/);
      expect([booked(), (await orders.show()).unresolved]).toEqual([ALL, 1]);
      expect([await retry({ batch: 4 }), booked()]).toEqual(["success", ALL]);
    });

    test.each(["replan", "resume"])("is cut anew by a person who has been told (%s)", async (mode) => {
      const { book, orders, retry, booked } = await booking();
      await orders.deliver({ rows: ALL });
      expect(await retry(edit, { force: true })).toMatch(/^failure/);
      book.rows = [];
      expect(await retry(edit, { mode, force: true })).toBe("success");
      expect(booked()).toEqual(edit.where ? [4, 6, 7] : [4, 5, 6, 7]);
    });
  });

  test("and that is too large ever to get one says how to make it smaller", async () => {
    const { book, orders, retry, booked } = await booking(200);
    book.takesAtMost = 2;
    await orders.deliver({ rows: ALL });
    expect(await retry({ batch: 2 })).toMatch(/^failure: .*504.*force/);
    expect([await retry({ batch: 2 }, { force: true }), booked()]).toEqual(["success", ALL]);
  });
});

test("a batch that a 503 turned away is cut anew at once", async () => {
  const { remote, orders, retry } = await booking();
  remote.on("/book", 200, 503, 200);
  await orders.deliver({ rows: ALL });
  expect(await retry({ batch: 2, where: "element != 5" })).toBe("success");
  expect(remote.calls().map(({ text }) => text)).toEqual(["[0,1,2,3]", "[4,5,6,7]", "[4,6]", "[7]"]);
});
