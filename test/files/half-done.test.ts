import fs from "node:fs";
import { describe, expect, test } from "vitest";
import { logOf, setUpFiles } from "./world.ts";

const CLEAR = { id: "clear", delete: {} };
const RETRY = { retry: { after: "1h", times: 1 } };

/** `paid` is the other side's ledger. It honours idempotency keys, and takes every call that it does not refuse. */
async function setUpPayments(names = ["a"]) {
  const world = await setUpFiles(names);
  const { server, remote, from, out } = world;
  const ledger = new Map();
  const answer = (reply) =>
    remote.on("/pay", ({ json, headers }) => {
      const own = typeof reply === "function" ? reply(json) : reply;
      if (own !== 400 && own !== 503) ledger.set(headers["idempotency-key"], json);
      return own;
    });
  answer(200);
  const trigger = { type: "files", every: "1d", from };
  const apply = (steps, more = {}) => server.apply({ trigger, steps, ...more });
  const command = async (automation, name: string, body = {}) =>
    automation.post(`runs/${(await automation.runs()).at(-1).id}/${name}`, body);
  return {
    ...{ ...world, answer, apply, command },
    paid: () => [...ledger.values()].sort(),
    pay: { id: "pay", http: { url: remote.url("/pay"), json: "{{ item.path }}" } },
    copy: { id: "copy", copy: { to: out } },
  };
}

describe("a file that has had a call and is still owed steps", () => {
  test.each([
    ["reset", {}],
    ["reset", RETRY],
    [500, RETRY],
  ])("is paid once if the answer was %s (%j)", async (reply, more) => {
    const { server, disk, answer, apply, command, copy, pay, paid } = await setUpPayments();
    answer(reply);
    const automation = await apply([copy, pay, CLEAR], more);
    await server.advance("30m");
    answer(503);
    await server.advance("3h");
    answer(200);
    await server.advance("3d");
    expect([paid(), (await automation.runs()).at(-1)]).toMatchObject([["a"], { unresolved: true, keepsFiles: true }]);
    await command(automation, "retry");
    expect([paid(), await disk.tree()]).toEqual([["a"], { "out/a": "a" }]);
  });

  test("is paid once if a later step fails, while a file that was refused is listed again", async () => {
    const { server, disk, answer, apply, copy, pay, paid } = await setUpPayments(["a", "b"]);
    await disk.put("out/a", "other");
    answer((name) => (name === "b" ? 400 : 200));
    const automation = await apply([pay, copy, CLEAR]);
    answer(200);
    await server.advance("3d");
    expect([paid(), await disk.tree("in"), (await automation.show()).unresolved]).toEqual([["a", "b"], { a: "a" }, 1]);
  });

  test("is found on any page of its plan", async () => {
    const names = Array.from({ length: 120 }, (_, n) => `f${n}`).sort();
    const { server, apply, pay, paid, tell, refuse } = await setUpPayments(names);
    refuse(...names.slice(-2));
    await apply([pay, tell(), CLEAR]);
    await server.advance("2d");
    expect(paid()).toEqual(names);
  });

  test("is taken anew once its run is dismissed", async () => {
    const { server, disk, apply, command, pay, paid, tell, refuse } = await setUpPayments();
    refuse("a");
    const automation = await apply([pay, tell(), CLEAR]);
    refuse();
    await command(automation, "dismiss");
    await server.advance("25h");
    expect([paid(), await disk.tree()]).toEqual([["a", "a"], {}]);
  });

  test("is sent at every listing by a definition that never removes it", async () => {
    const { server, apply, pay, paid, tell, refuse } = await setUpPayments();
    refuse("a");
    await apply([pay, tell()]);
    await server.advance("49h");
    expect(paid()).toEqual(["a", "a", "a"]);
  });
});

test.each([400, 503])("a file whose call was refused with %i is taken by the next listing", async (status) => {
  const { server, disk, answer, apply, copy, pay, paid } = await setUpPayments();
  answer(status);
  const automation = await apply([copy, pay, CLEAR]);
  await server.advance("3h");
  answer(200);
  await server.advance("1d");
  expect([paid(), await disk.tree(), (await automation.show()).unresolved]).toEqual([["a"], { "out/a": "a" }, 0]);
});

describe("a cancel", () => {
  test.each([
    ["that is half imported", (row) => (row === "2" ? 503 : 200)],
    ["whose first row got no answer", (row) => (row === "1" ? "reset" : 503)],
  ])("keeps a file %s", async (_, reply) => {
    const { server, disk, answer, apply, command, pay, paid } = await setUpPayments([]);
    await disk.put("in/a.csv", "n,name\n1,Oil\n2,Salt\n3,Tea\n");
    answer(reply);
    const each = { id: "pay", each: "steps.rows.items", http: { ...pay.http, json: "{{ element.n }}" } };
    const automation = await apply([{ id: "rows", read: {} }, each, CLEAR]);
    await command(automation, "cancel");
    answer(200);
    await server.advance("3d");
    expect(await automation.runs()).toMatchObject([{ status: "canceled", unresolved: true }]);
    await command(automation, "retry");
    expect([paid(), await disk.tree()]).toEqual([["1", "2", "3"], {}]);
  });

  test("keeps a file whose call is on its way, also past a retry that is refused", async () => {
    const { server, remote, add, answer, apply, command, pay, paid } = await setUpPayments([]);
    const automation = await apply([pay, CLEAR]);
    await add("a");
    answer("hang");
    await server.api("POST", `${automation.path}/run`, {});
    await remote.received("/pay");
    await server.api("POST", `${automation.path}/runs/${(await automation.runs())[0].id}/cancel`, {});
    await server.restart();
    answer(400);
    await server.advance("2d");
    await command(automation, "retry");
    answer(200);
    await server.advance("2d");
    expect([paid(), await automation.statuses()]).toEqual([["a"], ["canceled", "failure"]]);
  });

  test("lets go of a file whose call was refused", async () => {
    const { server, answer, apply, command, copy, pay, paid } = await setUpPayments();
    answer(503);
    const automation = await apply([copy, pay, CLEAR]);
    await command(automation, "cancel");
    expect((await automation.show()).unresolved).toBe(0);
    answer(200);
    await server.advance("25h");
    expect(paid()).toEqual(["a"]);
  });
});

describe("a file that vanishes before its retry", () => {
  async function vanished(stepsOf) {
    const world = await setUpPayments();
    const { server, disk, answer, apply } = world;
    answer(400);
    const automation = await apply(stepsOf(world), RETRY);
    fs.renameSync(`${disk.folder}/in/a`, `${disk.folder}/away`);
    answer(200);
    await server.advance("61m");
    return { ...world, automation, log: (await logOf(automation)).at(-1) };
  }

  test("is paid for if it was copied", async () => {
    const { paid, log } = await vanished(({ copy, pay }) => [copy, pay, CLEAR]);
    expect([paid(), log]).toEqual([["a"], ["success", "clear a: skipped", "pay a: success"]]);
  });

  test("fails the steps that need it, until it is put back", async () => {
    const second = (out: string) => ({ id: "second", copy: { to: `${out}2/` } });
    const world = await vanished(({ copy, pay, out }) => [copy, pay, second(out), CLEAR]);
    const { disk, paid, log, automation, command } = world;
    expect(log).toEqual(["partial_failure", "clear a: blocked", "pay a: success", "second a: not_found"]);
    fs.renameSync(`${disk.folder}/away`, `${disk.folder}/in/a`);
    await command(automation, "retry");
    expect([paid(), await disk.tree()]).toEqual([["a"], { "out/a": "a", "out/2/a": "a" }]);
  });

  test("leaves if nothing was done for it", async () => {
    const { paid, log } = await vanished(({ copy, pay }) => [pay, copy, CLEAR]);
    expect([paid(), log]).toEqual([[], ["success"]]);
  });
});

test("a source that was rewritten at the same size and time stays, and its error's advice delivers it", async () => {
  const { server, disk, answer, apply, command, copy, pay } = await setUpPayments([]);
  const source = `${disk.folder}/in/a`;
  function write(text: string, time = 1e9) {
    fs.writeFileSync(source, text);
    fs.utimesSync(source, time, time);
  }
  write("100");
  answer(400);
  const automation = await apply([copy, pay, CLEAR]);
  write("900");
  answer(200);
  for (const terms of [{}, { force: true }]) {
    await command(automation, "retry", terms);
    const { message } = (await automation.runs()).at(-1).firstFailure;
    expect(message).toMatch(/in\/a has changed since it was copied .* touch the source and dismiss this run$/);
  }
  expect(await disk.tree()).toEqual({ "in/a": "900", "out/a": "100" });
  await disk.remove("out/a");
  write("900", 1e9 + 1);
  await command(automation, "dismiss");
  await server.advance("25h");
  expect(await disk.tree()).toEqual({ "out/a": "900" });
});
