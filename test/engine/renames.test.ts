import { describe, expect, test } from "vitest";
import { setUp } from "../support/server.ts";
import { keysOf, ledgerAt, noRetries, webhook } from "./terms.ts";

/** An event has been through the `first` steps, and has failed at the last, which is `tell`. */
async function halfDone(first, told = () => ({}), reply = 400) {
  const { server, remote } = await setUp();
  const book = ledgerAt(remote, "/book");
  remote.on("/tell", reply, 200);
  const apply = (steps, tell = {}) =>
    server.apply({
      trigger: webhook,
      steps: [...steps, server.step("tell", { ...noRetries, ...tell })],
      retry: { after: "1h", times: 2 },
    });
  const orders = await apply(first(server), told());
  await orders.deliver({ lines: [1, 2] });
  const newest = async () => (await orders.runs()).at(-1);
  const retry = async (terms = {}) => orders.post(`runs/${(await newest()).id}/retry`, terms);
  return { server, remote, book, orders, apply, newest, retry };
}

describe("a finished step that is renamed and edited at once", () => {
  const body = { json: { edited: true } };

  test.each([
    ["its body", {}, () => body],
    ["its path", {}, (remote) => ({ url: remote.url("/book?v=2") })],
    ["a loop's body", { each: "item.lines" }, () => body],
    ["an unrepeatable body", { repeatable: false }, () => body],
  ])("in %s is not sent again, and counts as done once it has its id back", async (_, more, edit) => {
    const { server, remote, book, orders, apply, newest, retry } = await halfDone((server) => [
      server.step("book", more),
    ]);
    const before = [...book.entries];
    const edited = (id) => [server.step("book", { ...more, id, http: edit(remote) })];
    await apply(edited("enter"));
    await server.advance("3h");
    await retry();
    expect([book.entries, (await orders.show()).unresolved]).toEqual([before, 1]);
    expect((await newest()).error.message).toMatch(/book.*enter.*id back.*force/);
    await apply(edited("book"));
    await retry();
    expect([book.entries, (await newest()).status, remote.calls("/tell").length]).toEqual([before, "success", 2]);
  });

  test.each([{ force: true }, { from: "enter" }])("is sent by a retry with %j", async (terms) => {
    const { server, book, apply, newest, retry } = await halfDone((server) => [server.step("book")]);
    await apply([server.step("book", { id: "enter", http: body })]);
    await retry(terms);
    expect([book.entries.length, (await newest()).status]).toEqual([2, "success"]);
  });

  test("is known although a retry came between its leaving and its return", async () => {
    const { server, remote, book, apply, newest, retry } = await halfDone((server) => [server.step("book")]);
    remote.on("/tell", 400, 200);
    await apply([]);
    await retry();
    await apply([server.step("book", { id: "enter" })]);
    await retry();
    expect([book.entries.length, (await newest()).status]).toEqual([1, "failure"]);
  });
});

describe("a set step that is renamed", () => {
  const order = (id, note = "first") => ({ id, set: { id: "{{ $uuid() }}", note } });
  const reading = (id) => ({ http: { json: { id: `{{ steps.${id}.id }}` } } });
  const idsOf = (remote) => new Set(remote.calls("/tell").map(({ json }) => json.id));

  test("leaves the call that reads it as it was, key and all", async () => {
    const steps = (prefix) => [
      { id: `${prefix}note`, set: "first" },
      order(`${prefix}order`, `{{ steps.${prefix}note }}`),
    ];
    const { remote, apply, newest, retry } = await halfDone(
      () => steps(""),
      () => reading("order"),
      "reset",
    );
    await apply(steps("new_"), reading("new_order"));
    await retry();
    expect([(await newest()).status, idsOf(remote).size]).toEqual(["success", 1]);
    expect(new Set(keysOf(remote.calls("/tell"))).size).toBe(1);
  });

  test("and edited keeps its $uuid()", async () => {
    const { remote, apply, newest, retry } = await halfDone(
      () => [order("order")],
      () => reading("order"),
    );
    await apply([order("draft", "second")], reading("draft"));
    await retry();
    expect([(await newest()).status, remote.calls("/tell").length, idsOf(remote).size]).toEqual(["success", 2, 1]);
  });

  test("and edited sends nothing if it cannot be told from another", async () => {
    const { remote, apply, newest, retry } = await halfDone(
      () => [order("a", "a"), order("b", "b")],
      () => reading("b"),
    );
    await apply([order("c", "c")], reading("c"));
    await retry();
    expect([(await newest()).error?.kind, remote.calls("/tell").length]).toEqual(["conflict", 1]);
  });
});
