import { describe, expect, test } from "vitest";
import { setUp } from "../support/server.ts";
import { noRetries, range, webhook } from "./terms.ts";

/** A book under two paths that honours keys. A call with `troubled` in it gets `reply`, and is booked if that is no 4xx or 503. */
async function booking(first, reply, troubled = "") {
  const { server, remote } = await setUp();
  const [keys, book] = [new Set(), { entries: [], reply }];
  for (const path of ["/book", "/v2"]) {
    remote.on(path, ({ json, text, headers }) => {
      const answer = text.includes(troubled) ? book.reply : 200;
      if ([400, 401, 503].includes(answer)) return answer;
      if (!keys.has(headers["idempotency-key"])) book.entries.push(...[json].flat());
      keys.add(headers["idempotency-key"]);
      return answer;
    });
  }
  const apply = ({ path = "/book", http, ...edit } = {}) => {
    const request = { url: remote.url(path), ...first.http, ...http };
    const steps = [{ id: "book", ...noRetries, ...first, ...edit, http: request }];
    return server.apply({ trigger: webhook, steps, retry: { after: "1h", times: 10 } });
  };
  const orders = await apply();
  /** Gives the retry's status, and its error. */
  const retry = async (by, edit, { reply = 200, ...terms } = {}) => {
    book.reply = reply;
    await apply(edit);
    if (by === "person") await orders.post(`runs/${(await orders.runs()).at(-1).id}/retry`, terms);
    if (by === "bulk") await orders.post("retry", terms);
    await server.advance(by === "timer" ? "61m" : "1m");
    const { status, firstFailure, error } = (await orders.runs()).at(-1);
    return status === "success" ? status : `${status}: ${(firstFailure ?? error)?.message}`;
  };
  return { server, remote, book, orders, retry };
}

const SINGLE = { http: { json: { n: 1 } } };
const LOOP = { each: "item.rows", batch: 2, http: { json: "{{ element }}" } };
const HELD = /^failure: .*may have arrived.*by hand/;

describe.each([
  ["a call", SINGLE, { n: 1 }, { json: { n: 1, note: "x" } }],
  ["a batch", LOOP, { n: 1 }, { json: '{{ [element.{ "n": n, "note": "x" }] }}' }],
])("%s whose answer was lost", (_, step, entry, body) => {
  const sent = async (reply = "reset", first = step) => {
    const world = await booking(first, reply);
    await world.orders.deliver({ rows: [entry] });
    return world;
  };

  test.each([
    ["URL", { path: "/v2" }],
    ["body", { http: body }],
    ["id and URL", { id: "enter", path: "/v2" }],
  ])("is not sent unasked after an edit of its %s, and goes under its key once that is undone", async (_, edit) => {
    const { book, retry } = await sent();
    for (const by of ["timer", "bulk", "timer"]) expect(await retry(by, edit)).toMatch(HELD);
    expect([await retry("timer"), book.entries]).toEqual(["success", [entry]]);
  });

  test.each([
    ["person", {}],
    ["bulk", { force: true }],
  ])("is sent edited by a %s retry %j, and from then on by any", async (by, terms) => {
    const { book, retry } = await sent();
    book.entries = [];
    expect(await retry(by, { path: "/v2" }, { ...terms, reply: 503 })).toMatch(/503/);
    expect([await retry("timer", { path: "/v2" }), book.entries]).toEqual(["success", [entry]]);
  });

  test("stays in doubt through a refusal, and through a visit to another origin", async () => {
    const { remote, book, retry } = await sent();
    expect(await retry("timer", {}, { reply: 401 })).toMatch(/401/);
    const elsewhere = { url: remote.url("/book").replace("127.0.0.1", "localhost") };
    expect(await retry("timer", { http: elsewhere }, { reply: 401 })).toMatch(/401/);
    expect(await retry("timer", { path: "/v2" })).toMatch(HELD);
    expect(book.entries).toEqual([entry]);
  });

  test("to a crash is held back too", async () => {
    const { server, remote, book, orders, retry } = await booking(step, "hang");
    await orders.send({ rows: [entry] });
    await remote.received("/book", 1);
    book.reply = 401;
    await server.restart();
    await server.settle();
    expect(await retry("timer", { path: "/v2" })).toMatch(HELD);
    expect(book.entries).toEqual([entry]);
  });

  test.each([
    ["a 503", 503, "POST"],
    ["a 400", 400, "POST"],
    ["a PUT", "reset", "PUT"],
  ])("is not what %s is", async (_, reply, method) => {
    const { book, retry } = await sent(reply, { ...step, http: { ...step.http, method } });
    book.entries = [];
    expect([await retry("timer", { path: "/v2" }), book.entries]).toEqual(["success", [entry]]);
  });
});

describe("after an edit of each", () => {
  /** Rows 2 and 3 have failed, and the others have arrived. */
  const halfSent = async (reply = 503, field = "n") => {
    const world = await booking(LOOP, reply, '"row 2"');
    await world.orders.deliver({ rows: range(6).map((n) => ({ [field]: `row ${n}`, size: n % 2 })) });
    return world;
  };
  const numbersIn = ({ entries }) => entries.map((entry) => Number(/row (\d)/.exec(JSON.stringify(entry))[1])).sort();

  test.each([
    ["adds a field", "n", '{ "n": n, "size": size, "by": "x" }', { n: "row 3", size: 1, by: "x" }],
    ["drops a field", "n", '{ "n": n }', { n: "row 3" }],
    ["renames a field", "n", '{ "name": n, "size": size }', { name: "row 3", size: 1 }],
    ["keeps only the id", "id", '{ "id": id, "grams": size * 1000 }', { id: "row 3", grams: 1000 }],
  ])("that %s, only the missing records are sent, in their new shape", async (_, field, shape, last) => {
    const { book, retry } = await halfSent(503, field);
    const edit = { each: `item.rows.${shape}` };
    expect(await retry("timer", { ...edit, batch: 1 }, { reply: 503 })).toMatch(/503/);
    expect(book.entries.at(-1)).toEqual(last);
    expect([await retry("timer", edit), numbersIn(book)]).toEqual(["success", range(6)]);
  });

  test("a batch whose answer was lost goes as it was", async () => {
    const { book, retry } = await halfSent("reset");
    const each = 'item.rows.{ "n": n, "size": size, "by": "x" }';
    expect([await retry("timer", { each }), numbersIn(book)]).toEqual(["success", range(6)]);
  });

  test.each([
    ["nothing is left to know them by", 'item.rows.{ "name": "the " & n }'],
    ["what is left does not tell them apart", 'item.rows.{ "id": size, "size": size, "name": "the " & n }'],
  ])("nothing is sent if %s, until the edit is undone", async (_, each) => {
    const { book, retry } = await halfSent();
    for (const by of ["timer", "bulk", "person"]) expect(await retry(by, { each })).toMatch(/^failure: .*force/);
    expect(numbersIn(book)).toEqual([0, 1, 4, 5]);
    expect([await retry("timer"), numbersIn(book)]).toEqual(["success", range(6)]);
  });

  test("force sends the records that cannot be matched, once", async () => {
    const { book, retry } = await halfSent();
    const each = 'item.rows.{ "name": "the " & n }';
    book.entries = [];
    expect(await retry("person", { each }, { force: true, reply: 200 })).toBe("success");
    expect(numbersIn(book)).toEqual(range(6));
  });
});
