import { execFile } from "node:child_process";
import fs from "node:fs";
import { promisify } from "node:util";
import { expect, it } from "vitest";
import { folderOf, hook, setUpCommands } from "./terminal.ts";

it("shows a run's request, answer and attempts, and then its correction", async () => {
  const { server, remote, mulligan } = await setUpCommands();
  remote.on("/act", 503, { status: 422, json: { why: "no at sign" } }, 200);
  const [run] = await (await server.apply(hook("a", { steps: [server.step("act")] }))).deliver({ email: "kim", n: 1 });
  expect((await mulligan("show", "a")).out).toMatch(/Waits for +the next attempt.*\nUntil +2027-03-01T00:00:15Z/);
  await server.advance("15s");
  expect((await mulligan("show", "a")).out).toMatch(
    /Version +1.*> POST http.*> +"email": "kim".*< 422.*< +"why": "no at sign".*attempt 1 .*\(connection\).*attempt 2 +2027-03-01T00:00:15Z.*\(rejected\)/s,
  );

  expect(await mulligan("retry", "a", run, "--patch", "{email}")).toMatchObject({
    code: 1,
    err: expect.stringContaining("--patch: "),
  });
  await mulligan("retry", "a", run, "--patch", `@${folderOf({ "fix.json": '{"email": "kim@example.com"}' })}/fix.json`);
  expect(remote.calls().at(-1).json).toEqual({ email: "kim@example.com", n: 1 });
  expect((await mulligan("show", "a")).out).toMatch(/Correction +{"email":"kim@example.com"}/);
});

it("prints commands that a shell reads as the same requests, whatever the data", async () => {
  const { server, remote, mulligan } = await setUpCommands();
  const steps = [server.step("json"), server.step("text", { http: { json: undefined, text: "{{ item.text }}" } })];
  await (await server.apply(hook("a", { steps }))).deliver({ text: "@it's $(echo no) \\n\n\u001b[2J\u2028é" });
  const { out } = await mulligan("show", "a", "--curl");
  // This curl prints the argument that follows --data-raw, and calls nobody.
  const curl = 'curl() { while [ "$1" != --data-raw ]; do shift; done; printf "%s\\0" "$2"; }';
  const { stdout } = await promisify(execFile)("bash", ["-c", `${curl}\n${out}`]);
  expect(stdout.split("\0").slice(0, -1)).toEqual(remote.calls().map(({ text }) => text));
  expect(out).toContain(`--request POST ${remote.url("/json")}`);
  expect(out).toContain(`--header 'idempotency-key: ${remote.calls()[0].headers["idempotency-key"]}'`);
  expect(out).not.toContain("\u001b");
});

it("answers the callback that a run waits for", async () => {
  const { server, remote, mulligan } = await setUpCommands();
  const steps = [
    { id: "ok", wait: { callback: true, within: "2d" } },
    server.step("act", { http: { json: "{{ steps.ok }}" } }),
  ];
  const [run] = await (await server.apply(hook("a", { steps }))).deliver();
  expect((await mulligan("show", "a")).out).toMatch(
    /Waits for +a callback, in step ok\nUntil +2027-03-03.*\nTo answer it +mulligan answer a/,
  );
  expect((await mulligan("answer", "a", run, "--body", '{"by": "kim"}', "--query", "decision=yes")).code).toBe(0);
  expect(remote.calls().map(({ json }) => json)).toEqual([{ body: { by: "kim" }, query: { decision: "yes" } }]);
  expect(await mulligan("answer", "a", run)).toMatchObject({
    code: 1,
    err: expect.stringContaining("waits for no callback"),
  });
});

it("keeps a file's own text unless vars change what it says, lists what changed, and rolls back", async () => {
  const { mulligan } = await setUpCommands();
  const textOf = (value, comment = "# ours") =>
    `${comment}\nid: a\ntrigger: { type: webhook }\nsteps: [{ id: a, set: ${value} }]\n`;
  const folder = folderOf({ "vars/v.yaml": { N: 2 } });
  const apply = async (text) => {
    fs.writeFileSync(`${folder}/a.yaml`, text);
    return (await mulligan("apply", folder, "--vars", `${folder}/vars/v.yaml`)).out;
  };
  await apply(textOf(1));
  expect(await mulligan("rollback", "a")).toMatchObject({ code: 1, err: expect.stringContaining("only one version") });
  expect(await apply(`\uFEFF${textOf(1).replaceAll("\n", "\r\n")}`)).toMatch(/^unchanged/);
  expect(await apply(textOf(1, "# theirs"))).toMatch(/^updated/);
  await apply(textOf('"{{ vars.N }}"'));

  expect((await mulligan("versions", "a")).out).toMatch(
    /^Version 3 .* current\n {2}- steps.a.set: 1\n {2}\+ steps.a.set: 2\nVersion 2 .*\n {2}only its comments.*\nVersion 1 /,
  );
  expect((await mulligan("versions", "a", "1")).out).toBe(textOf(1));
  expect((await mulligan("versions", "a", "3")).out).toMatch(/^id: a\n.*set: 2\n$/s);
  expect((await mulligan("rollback", "a")).out).toContain("version 2, as version 4");
  expect((await mulligan("versions", "a", "4")).out).toBe(textOf(1, "# theirs"));
  expect((await mulligan("versions", "a", "5")).code).toBe(1);
  expect((await mulligan("rollback", "a", "99")).err).toMatch(/no version 99.*mulligan versions a/s);
  expect((await mulligan("show", "a", "nope")).err).toMatch(/no run "nope".*mulligan runs a/s);
  expect((await mulligan("show", "b", "nope")).err).toMatch(/no automation "b".*mulligan list/s);
});
