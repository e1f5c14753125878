import { describe, expect, test } from "vitest";
import { setUp } from "../support/server.ts";
import { keysOf, ledgerAt, noRetries, webhook } from "./terms.ts";

/** An automation whose `/mail` refuses an address without an @. */
async function mailing(stepsOf, more = {}) {
  const { server, remote } = await setUp();
  const mail = ledgerAt(remote, "/mail");
  mail.refuse = ({ email }) => !email.includes("@") && 400;
  const signups = await server.apply({ trigger: webhook, steps: stepsOf(server, remote), ...more });
  const correct = async (id, patch, terms = {}) => {
    const answer = await server.request("POST", `${signups.path}/runs/${id}/retry`, { patch, ...terms });
    await server.advance("0s");
    return answer;
  };
  return { server, remote, mail, signups, correct };
}

const plain = (server) => [server.step("contact"), server.step("mail")];

test.each(["replan", "resume"])("a correction reaches what is left, under a new key (%s)", async (mode) => {
  const { remote, mail, signups, correct } = await mailing(plain, { label: "item.email" });
  const [id] = await signups.deliver({ email: "cleo", invite_token: "inv_0123456789", note: "x" });
  await correct(id, { email: "cleo@example.com", note: null }, { mode });

  expect(mail.entries).toEqual([{ email: "cleo@example.com", invite_token: "inv_0123456789" }]);
  expect(remote.calls("/contact")).toHaveLength(1);
  expect(new Set(keysOf(remote.calls("/mail"))).size).toBe(2);
  expect(await signups.run(id)).toMatchObject({ item: { email: "cleo" }, patch: null, corrected: false });
  expect(await signups.run(`${id}-1`)).toMatchObject({
    label: "cleo@example.com",
    item: { email: "cleo@example.com", invite_token: "***" },
    patch: { email: "cleo@example.com", note: null },
    corrected: true,
  });
});

test("a later retry keeps the correction and its key, however large the item", async () => {
  const { remote, mail, signups, correct } = await mailing((server) => [server.step("mail", noRetries)]);
  const [id] = await signups.deliver({ email: "cleo", essay: "x".repeat(100_000) });
  mail.refuse = () => 500;
  await correct(id, { email: "cleo@example.com" });
  mail.refuse = () => undefined;
  await correct(`${id}-1`, undefined);
  expect(mail.entries.map(({ email, essay }) => [email, essay.length])).toEqual([["cleo@example.com", 100_000]]);
  expect(new Set(keysOf(remote.calls("/mail")).slice(1)).size).toBe(1);
});

test.each(["replan", "resume"])("what was worked out from the wrong value is worked out again (%s)", async (mode) => {
  const { remote, mail, signups, correct } = await mailing((server) => [
    { id: "clean", set: { email: "{{ $lowercase(item.email) }}" } },
    server.step("contact", { http: { json: "{{ steps.clean }}" } }),
    server.step("staff", { if: '$contains(item.email, "@corp")', needs: [] }),
    server.step("mail", { needs: ["contact"], http: { json: "{{ steps.clean }}" } }),
  ]);
  const [id] = await signups.deliver({ email: "Cleo" });
  await correct(id, { email: "Cleo@corp.example" }, { mode });
  expect(mail.entries).toEqual([{ email: "cleo@corp.example" }]);
  expect([remote.calls("/contact").length, remote.calls("/staff").length]).toEqual([1, 1]);
});

test("a finished loop does not send a corrected element again, and an open one sends only that", async () => {
  const loop = { each: "item.people", http: { json: "{{ element }}" } };
  const { remote, mail, signups, correct } = await mailing((server) => [
    server.step("contact", loop),
    server.step("mail", loop),
  ]);
  const [id] = await signups.deliver({ people: [{ email: "a@x" }, { email: "b" }] });
  await correct(id, { people: [{ email: "a@x" }, { email: "b@x" }] }, { mode: "resume" });
  expect(mail.entries).toEqual([{ email: "a@x" }, { email: "b@x" }]);
  expect(remote.calls("/contact")).toHaveLength(2);
  expect((await signups.show()).unresolved).toBe(0);
});

test("a mask that comes back in a patch is never sent", async () => {
  const { mail, signups, correct } = await mailing((server) => [server.step("mail")]);
  const keys = [1, 2].map((n) => ({ n, token: `secret-number-${n}` }));
  const [id] = await signups.deliver({ email: "cleo", keys });
  const { item } = await signups.run(id);

  for (const list of [item.keys.slice(1), item.keys.toReversed()]) {
    const refused = await correct(id, { email: "cleo@x", keys: list });
    expect([refused.status, refused.json.error.issues[0].path]).toEqual([400, "patch.keys.0.token"]);
  }
  await correct(id, { ...item, email: "cleo@x" });
  expect(mail.entries).toEqual([{ email: "cleo@x", keys }]);
});

test("an event that is corrected to another id is judged by that id's order, and frees its own", async () => {
  const { mail, signups, correct } = await mailing((server) => [server.step("mail")], {
    retry: { after: "6h", times: 1 },
  });
  const [id] = await signups.deliver({ id: "typo", email: "old" });
  await signups.deliver({ id: "typo", email: "behind@x" });
  await signups.deliver({ id: "a", email: "newer@x" });

  expect((await correct(id, { id: "a", email: "old@x" })).status).toBe(409);
  await correct(id, { id: "b", email: "old@x" });
  expect(mail.entries.map(({ email }) => email).sort()).toEqual(["behind@x", "newer@x", "old@x"]);
});

test("a call that may have arrived keeps its key, unless the correction changes it", async () => {
  const { remote, signups, correct } = await mailing((server) => [
    server.step("pay", { ...noRetries, http: { json: { sum: "{{ item.sum }}" } } }),
  ]);
  remote.on("/pay", "reset");
  const [id] = await signups.deliver({ sum: 5 });
  await correct(id, { note: "never sent" });
  await correct(`${id}-1`, { sum: 6 });
  const [first, same, other] = keysOf(remote.calls());
  expect([same === first, other === first]).toEqual([true, false]);
});

test.each([null, "text", [{ op: "remove", path: "/email" }]])(
  "the patch %j would replace the item, and is refused",
  async (patch) => {
    const { signups, correct } = await mailing(plain);
    const [id] = await signups.deliver({ email: "cleo" });
    expect((await correct(id, patch)).status).toBe(400);
  },
);

test("a mistaken version supersedes nothing once it is corrected", async () => {
  const { mail, signups, correct } = await mailing((server) => [server.step("mail")], { order: { latest: "item.v" } });
  const [id] = await signups.deliver({ id: 1, v: 999, email: "a" });
  await correct(id, { v: 1, email: "a@x" });
  await signups.deliver({ id: 1, v: 2, email: "b@x" });
  expect(mail.entries.map(({ v }) => v)).toEqual([1, 2]);
});

test("a correction of a run that has succeeded needs the step to send again", async () => {
  const { mail, signups, correct } = await mailing(plain);
  const [id] = await signups.deliver({ email: "old@x" });
  expect((await correct(id, { email: "new@x" })).status).toBe(400);
  await correct(id, { email: "new@x" }, { from: "mail" });
  expect(mail.entries).toEqual([{ email: "old@x" }, { email: "new@x" }]);
});

describe("a correction of a run that has succeeded, in a definition with conditions,", () => {
  async function succeeded(event) {
    const world = await mailing((server) => [server.step("mail", { if: "item.plan = 'paid'" })], {
      retry: { after: "1h", times: 3 },
    });
    const [id] = await world.signups.deliver({ email: "old@x", ...event });
    return { ...world, id };
  }

  test("is refused if no step was skipped", async () => {
    const { id, signups, correct } = await succeeded({ plan: "paid" });
    expect([(await correct(id, { email: "new@x" })).status, await signups.statuses()]).toEqual([400, ["success"]]);
  });

  test("sends the step whose condition it turns", async () => {
    const { id, mail, signups, correct } = await succeeded({ plan: "free" });
    await correct(id, { plan: "paid" });
    await correct(`${id}-1`, undefined);
    expect([mail.entries, await signups.statuses()]).toEqual([
      [{ email: "old@x", plan: "paid" }],
      ["success", "success", "success"],
    ]);
  });

  test.each([{}, { from: "mail" }])("fails for as long as it has sent nothing (%j)", async (terms) => {
    const { id, server, mail, signups, correct } = await succeeded({ plan: "free" });
    await correct(id, { plan: "payd" }, terms);
    await server.advance("5h");
    await correct(`${id}-1`, undefined);
    expect([mail.entries, await signups.statuses()]).toEqual([[], ["success", "failure", "failure"]]);
    expect((await signups.run(`${id}-2`)).error.message).toMatch(/correction has reached no step/);
    await correct(`${id}-2`, { plan: "paid" });
    expect([mail.entries.length, (await signups.show()).unresolved]).toEqual([1, 0]);
  });
});
