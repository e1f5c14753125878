import { describe, expect, it } from "vitest";
import { hook, launch, setUpCommands } from "./terminal.ts";

async function setUpTickets(more = {}, step = {}) {
  const world = await setUpCommands();
  const { server, env } = world;
  const a = await server.apply(hook("a", { label: "item.state", steps: [server.step("crm", step)], ...more }));
  /** Runs a command that waits for the server, whose clock moves meanwhile. */
  async function watched(args: string[], options = {}) {
    let result: { code: number; out: string; err: string } | undefined;
    launch(args, { env, ...options }).ended.then((ended) => {
      result = ended;
    });
    await expect.poll(() => server.advance("1s").then(() => result), { timeout: 20_000 }).toBeDefined();
    return result;
  }
  return { ...world, a, watched };
}

describe("one run", () => {
  it("is listed as unresolved until it is dismissed", async () => {
    const { mulligan, remote, a } = await setUpTickets();
    remote.on("/crm", 400, 200);
    const [failed] = await a.deliver({ id: 1 });
    const [good] = await a.deliver({ id: 2 });
    expect(JSON.parse((await mulligan("runs", "a", "--unresolved", "--json")).out)).toMatchObject([{ id: failed }]);
    expect((await mulligan("show", "a", failed)).out).toContain(`mulligan dismiss a ${failed}`);

    expect(await mulligan("dismiss", "a", good)).toMatchObject({ code: 1, err: expect.stringContaining("nothing to") });
    expect((await mulligan("dismiss", "a", failed)).code).toBe(0);
    expect((await mulligan("show", "a", failed)).out).toMatch(/Resolved .*dismissed by a person\n\n/);
    expect((await mulligan("runs", "a", "--unresolved")).err).toBe("No run matches.\n");
    expect(remote.calls()).toHaveLength(2);
  });

  it("names the run that overtook it, and is retried only with --force", async () => {
    const { mulligan, remote, a } = await setUpTickets();
    remote.on("/crm", 400, 200);
    const [open] = await a.deliver({ id: 1, state: "open" });
    const [closed] = await a.deliver({ id: 1, state: "closed" });
    expect((await mulligan("show", "a", open)).out).toMatch(
      new RegExp(`Overtaken by +${closed}.*${open} --force`, "s"),
    );
    expect(await mulligan("retry", "a", open)).toMatchObject({ code: 1, err: expect.stringContaining(closed) });
    expect((await mulligan("retry", "a", open, "--force", "--wait")).code).toBe(0);
    expect(remote.calls().map(({ json }) => json.state)).toEqual(["open", "closed", "open"]);
  });

  it("names the run that it is behind, and then the one that superseded it", async () => {
    const { mulligan, remote, a } = await setUpTickets({ order: { latest: "item.version" } });
    remote.on("/crm", 503);
    const [first] = await a.deliver({ id: 1, version: 1 });
    const [second] = await a.deliver({ id: 1, version: 2 });
    expect((await mulligan("show", "a", second)).out).toMatch(new RegExp(`Behind +${first}`));
    const [third] = await a.deliver({ id: 1, version: 3 });
    expect((await mulligan("runs", "a")).out).toMatch(new RegExp(`behind ${first}.*newer event, ${third}`, "s"));
  });

  it("stays unresolved when its planned retry is canceled, which is told", async () => {
    const { mulligan, remote, a } = await setUpTickets({ retry: { after: "1h", times: 1 } });
    remote.on("/crm", 400);
    const [run] = await a.deliver();
    expect((await mulligan("cancel", "a", run)).err).toContain(`mulligan dismiss a ${run}`);
  });
});

describe("all that failed", () => {
  it("leaves out what may have arrived, and says so", async () => {
    const { remote, a, watched } = await setUpTickets({}, { repeatable: false });
    remote.on("/crm", "reset", 200);
    await a.deliver({ id: 1 });
    const { code, out, err } = await watched(["retry", "a", "--failed", "--wait"]);
    expect(out).toMatch(/is done: 1 passed over.\n +1 not repeatable/);
    expect([code, err]).toEqual([1, expect.stringContaining("mulligan runs a --unresolved")]);
    expect(remote.calls()).toHaveLength(1);
  });

  it("is not what status advises for a refused step that is not repeatable", async () => {
    const { mulligan, remote, a } = await setUpTickets({}, { repeatable: false });
    remote.on("/crm", 401, 200);
    const [run] = await a.deliver({ id: 1 });
    const { out } = await mulligan("status");
    expect(out).toContain(`mulligan retry a ${run}`);
    expect(out + (await mulligan("runs", "a")).out).not.toMatch(/--failed|unknown/);
    expect((await mulligan("retry", "a", run, "--wait")).code).toBe(0);
    expect([remote.calls().length, (await mulligan("status", "--check")).code]).toEqual([2, 0]);
  });

  it("is watched on a terminal, and what was overtaken goes with --force", async () => {
    const { mulligan, remote, a, watched } = await setUpTickets();
    remote.on("/crm", 400, 400, 200);
    for (const id of [1, 2, 1]) await a.deliver({ id });
    const { out } = await watched(["retry", "a", "--failed"], { columns: 80 });
    expect(out).toMatch(/1 succeeded, 1 passed over.*1 overtaken/s);
    expect((await mulligan("status")).out).toMatch(/Latest bulk .*1 overtaken/);
    expect((await watched(["retry", "a", "--failed", "--force", "--wait"])).code).toBe(0);
    expect((await a.show()).unresolved).toBe(0);
  });

  it("is not all retried into a destination that still fails, and can be dismissed", async () => {
    const { env, mulligan, remote, a, watched } = await setUpTickets({ trigger: { type: "webhook", items: "body" } });
    remote.on("/crm", 401);
    await a.deliver(Array.from({ length: 60 }, (_, id) => ({ id })));
    expect(await watched(["retry", "a", "--failed", "--wait"])).toMatchObject({
      code: 1,
      out: expect.stringMatching(/gave up after 20 failures in a row: 20 of about 60.*The rest were not tried/s),
    });

    expect(await launch(["dismiss", "a", "--failed"], { env, columns: 80, input: "n\n" }).ended).toMatchObject({
      code: 1,
      err: expect.stringContaining("Give up 60 failed runs of a?"),
    });
    expect((await watched(["dismiss", "a", "--failed", "--wait"])).out).toContain("is done: 60 dismissed.");
    expect((await mulligan("status", "--check")).code).toBe(0);
  });

  it.each(["dismiss a", "dismiss a RUN --failed", "dismiss a RUN --since 1d", "retry --failed --force"])(
    "refuses %s",
    async (line) => expect((await launch(line.split(" ")).ended).code).toBe(2),
  );
});
