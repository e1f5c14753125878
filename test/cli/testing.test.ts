import fs from "node:fs";
import path from "node:path";
import { describe, expect, it } from "vitest";
import { command, folderOf, hook, setUpCommands } from "./terminal.ts";

const post = (id, http = {}, more = {}) => ({
  id,
  http: { url: `https://crm.invalid/${id}`, json: "{{ item }}", ...http },
  ...more,
});

const runTests = (definition, cases, files = {}) =>
  command([
    "test",
    folderOf({ "a.yaml": hook("a", definition), "a.test.yaml": { automation: "a.yaml", cases }, ...files }),
  ]);

async function expectToPass(definition, cases, files?) {
  const { code, out, err } = await runTests(definition, cases, files);
  expect(code, out + err).toBe(0);
  expect(out.match(/^ {2}ok/gm)).toHaveLength(cases.length);
}

describe("test", () => {
  it("passes for every example and for a new project, and each of those has a test file", async () => {
    const automations = ["examples", "cli/template"]
      .flatMap((folder) => fs.readdirSync(folder, { recursive: true }).map((name) => `${folder}/${name}`))
      .filter((file) => file.endsWith(".yaml") && /^trigger:/m.test(fs.readFileSync(file, "utf8")));
    const { code, out } = await command(["test", "examples", "cli/template", "--json"]);
    const { cases, issues } = JSON.parse(out);
    expect([code, issues, cases.filter(({ passed }) => !passed)]).toEqual([0, [], []]);
    expect(new Set(cases.map(({ file }) => file.replace(".test", "")))).toEqual(new Set(automations));
  });

  it("shows each field that differs, and the errors of the run", async () => {
    const { code, out, err } = await runTests({ steps: [post("a"), post("b")] }, [
      {
        name: "wrong",
        item: { to: "kim", tags: [1, 2] },
        answers: { a: { status: 422, json: { why: "no" } } },
        expect: { status: "success", requests: { a: { json: { to: "lee", tags: [1], cc: null } }, b: {} } },
      },
    ]);
    expect([code, err]).toEqual([1, "error: 1 of 1 case failed.\n"]);
    expect(out.replace(/ +/g, " ").split("\n ").slice(1, -1).join("|")).toBe(
      'FAIL wrong|status|expected "success"|got "failure"|requests.a.json.to|expected "lee"|got "kim"|' +
        "requests.a.json.tags|expected [1]|got [1,2]|requests.a.json.cc|expected null|got nothing|" +
        "requests.b|expected {}|got nothing",
    );
    expect(out).toMatch(/step a: .*422/);
  });

  it("goes through waits, callbacks, repeats, loops and finally", () =>
    expectToPass(
      {
        steps: [
          post("ask", { json: { link: "{{ callbacks.reply }}" } }),
          { id: "reply", wait: { callback: true, within: "2d" } },
          { id: "rest", wait: "300d" },
          post("job", {}, { repeat: { until: "body.done", every: "1m", within: "1h" } }),
          post(
            "line",
            { json: { n: "{{ element }}", ok: "{{ steps.reply.body.ok }}", at: "{{ $now() }}" } },
            { each: "item.lines", rate: { limit: "1/m" } },
          ),
        ],
        finally: [post("report", { json: { status: "{{ run.status }}" } })],
      },
      [
        {
          item: { lines: [1, 2] },
          time: "2027-01-01T00:00:00Z",
          answers: { reply: { json: { ok: true } }, job: [{}, {}, { json: { done: true } }] },
          expect: {
            status: "success",
            requests: {
              job: [{}, {}, {}],
              line: [
                { json: { n: 1, ok: true, at: "2027-10-28T00:02***" } },
                { json: { n: 2, at: "2027-10-28T00:03***" } },
              ],
              report: { json: { status: "success" } },
            },
          },
        },
        {
          answers: { reply: { fail: "timeout" } },
          expect: {
            status: "partial_failure",
            steps: { job: "blocked" },
            outputs: { reply: { error: { kind: "expired" } } },
          },
        },
        { expect: { outputs: { job: { error: { kind: "expired" } } }, requests: { line: [] } } },
      ],
    ));

  it("needs no secret for a login, a signature or a mail", () =>
    expectToPass(
      {
        steps: [
          post("own", { auth: { jwt: { tokenUrl: "https://id.invalid", key: "{{ secrets.PEM }}", claims: {} } } }),
          post("signed", { headers: { "x-jwt": '{{ $jwt({ "a": 1 }, secrets.EC, "ES256") }}' } }),
          post("chat", { url: "{{ secrets.CHAT_URL }}" }),
          { id: "mail", email: { connection: "mail", to: "{{ item.to }}", subject: "Hello", text: "Hi" } },
        ],
      },
      [
        {
          item: { to: "kim@example.com" },
          expect: {
            status: "success",
            requests: {
              own: [{ headers: { Authorization: "Bearer secret-token" } }],
              chat: { url: "https://chat-url.invalid/" },
              mail: { to: "kim@example.com", subject: "Hello" },
            },
          },
        },
      ],
      { "connections/mail.yaml": { connection: "mail", url: "smtps://mail.invalid", from: "ops@example.com" } },
    ));

  it("reads, writes and moves files in memory alone", async () => {
    const disk = folderOf({ "in/real.csv": "n\n9\n" });
    await expectToPass(
      {
        trigger: { type: "file-event", from: `file://${disk}/in/` },
        steps: [
          { id: "rows", read: {} },
          post("send", { json: "{{ element }}" }, { each: "steps.rows.items" }),
          { id: "log", write: { to: `file://${disk}/log/{{ item.stem }}.txt`, text: "{{ steps.rows.count }} rows" } },
          { id: "done", move: { to: `file://${disk}/done/` } },
        ],
      },
      [
        {
          files: { "real.csv": "n\n1\n2\n" },
          expect: {
            status: "success",
            requests: { send: [{ json: { n: "1" } }, { json: { n: "2" } }] },
            files: {
              "real.csv": null,
              [`file://${disk}/log/real.txt`]: "2 rows",
              [`file://${disk}/done/real.csv`]: "n\n1\n2\n",
            },
          },
        },
        {
          files: { "real.csv": "n\n1\n" },
          answers: { log: { fail: "connection" } },
          expect: { steps: { log: "failure", done: "blocked" }, files: { "real.csv": "n\n1\n" } },
        },
      ],
    );
    expect(fs.readdirSync(disk, { recursive: true }).sort()).toEqual(["in", "in/real.csv"]);
  });

  it.each([
    [{ expect: { stauts: "success" } }, /a\.test\.yaml:\d+:\d+.*did you mean status/],
    [{ expect: {} }, /must name something/],
    [{ expect: { requests: { b: [] } } }, /expect\.requests\.b names no step/],
    [{ answers: { b: {} } }, /answers\.b names no step/],
    [{ files: { "a.csv": "" } }, /lies nowhere/],
  ])("fails for the slip in %j", async (slip, told) => {
    const { code, out, err } = await runTests({}, [slip]);
    expect([code, out + err]).toEqual([1, expect.stringMatching(told)]);
  });

  it("fails where there is no test, or a connection is missing", async () => {
    expect(await command(["test", folderOf({})])).toMatchObject({
      code: 1,
      err: expect.stringContaining("no *.test.yaml"),
    });
    expect(await runTests({ steps: [post("a", { connection: "crm", url: "/" })] }, [{}])).toMatchObject({
      code: 1,
      err: expect.stringContaining("there is no connection crm"),
    });
  });

  it("has files that other commands pass over", async () => {
    const folder = folderOf({ "a.yaml": hook("a"), "a.test.yaml": { automation: "a.yaml" } });
    expect((await command(["validate", folder, path.join(folder, "a.test.yaml")])).code).toBe(0);
  });
});

describe("try", () => {
  it("prints each request and what yielded nothing, and gives what the API gives", async () => {
    const { server, remote } = await setUpCommands();
    const definition = hook("a", {
      steps: [server.step("act", { http: { json: { to: "{{ item.emial }}", via: "{{ trigger.headers.via }}" } } })],
    });
    const folder = folderOf({ "a.yaml": definition, "event.json": '{"email": "kim@example.com"}' });
    const args = ["try", `${folder}/a.yaml`, "--item", `@${folder}/event.json`, "--header", "Via: shop"];
    const { code, out } = await command(args);
    expect([code, remote.calls()]).toEqual([0, []]);
    expect(out).toContain(`> POST ${remote.url("/act")}`);
    expect(out).toContain('"via": "shop"');
    expect(out).toContain("In act, {{ item.emial }} yielded nothing");

    const result = JSON.parse((await command([...args, "--json"])).out);
    const event = {
      item: { email: "kim@example.com" },
      headers: { via: "shop" },
      time: result.operations[0].tries[0].at,
    };
    expect(await server.api("POST", "/try", { definition, ...event })).toEqual(result);
  });

  it("gets past a repeat and a link whose answers it had to make up", async () => {
    const vars = "examples/waiting/vars/example.yaml";
    const { code, out } = await command(["try", "examples/waiting/nightly-export.yaml", "--vars", vars]);
    expect([code, out]).toEqual([0, expect.stringContaining("Answers were made up for start, job, keep.")]);
  });

  it("shows the files that it would write, and exits 1 if the run would fail", async () => {
    const steps = [
      { id: "keep", move: { to: "s3://archive/" } },
      post("tell", { url: "https://crm.invalid/{{ item.id }}" }),
    ];
    const folder = folderOf({
      "a.yaml": hook("a", { trigger: { type: "files", every: "1h", from: "s3://inbox/" }, steps }),
      "x.csv": "n\n1\n",
    });
    const { code, out } = await command(["try", `${folder}/a.yaml`, "--file", `${folder}/x.csv`]);
    expect([code, out]).toEqual([
      1,
      expect.stringMatching(
        /item\.id.* has no value.*Would write 4 bytes to s3:\/\/archive\/x\.csv.*Would remove s3:\/\/inbox\/x\.csv/s,
      ),
    ]);
  });
});

describe("show --as-test", () => {
  it("pins nothing that came from the clock or from chance, and all else", async () => {
    const { server, remote, mulligan } = await setUpCommands();
    remote.on("/send", 503, 200);
    const definitionWith = (page) => {
      const json = { at: "{{ $now() }}", ms: "{{ $millis() }}", luck: "{{ steps.roll }}", on: "{{ trigger.time }}" };
      const send = server.step("send", { http: { query: { since: "{{ $now() }}", page }, json } });
      return hook("a", { steps: [{ id: "roll", set: "{{ $random() }}" }, send] });
    };
    await (await server.apply(definitionWith(1))).deliver();
    await server.advance("1m");

    const { out } = await mulligan("show", "a", "--as-test");
    expect(out).toMatch(/on"?: "?2027-03-01T00:00:00.000Z/);
    const resultFor = (given) => command(["test", folderOf({ "a.yaml": given, "a.test.yaml": out })]);
    expect(await resultFor(definitionWith(1))).toMatchObject({ code: 0 });
    expect(await resultFor(definitionWith(2))).toMatchObject({ out: expect.stringContaining("requests.send.url") });
  });

  it.each([200, 503])(
    "writes a file that passes until the definition sends something else, after a %i",
    async (status) => {
      const { server, remote, mulligan } = await setUpCommands();
      await server.setSecrets({ KEY: "tok_0123456789abcdef" });
      remote.on("/find", { json: { id: 9 } });
      remote.on("/line", ({ json }) => (json.n === 1 ? status : 200));
      const definitionWith = (json) =>
        hook("a", {
          steps: [
            server.step("find", { http: { query: { key: "{{ secrets.KEY }}" } } }),
            server.step("line", {
              each: "[1, 2]",
              http: { json: { n: "{{ element }}", once: "{{ $uuid() }}", at: "{{ trigger.time }}", ...json } },
            }),
          ],
        });
      const definition = definitionWith({ id: "{{ steps.find.body.id }}" });
      await (await server.apply(definition)).deliver(
        '{"id": 8202522731445525542, "zip": "01234", "api_token": "abcdefgh12345678"}',
      );
      await server.advance("5m");

      const { out } = await mulligan("show", "a", "--as-test");
      expect(out).toContain("id: 8202522731445525542\n");
      expect(out).not.toMatch(/tok_0123|abcdefgh/);
      const resultFor = (given) => command(["test", folderOf({ "a.yaml": given, "a.test.yaml": out })]);
      expect(await resultFor(definition)).toMatchObject({ code: 0, out: expect.stringContaining("1 case passed") });
      expect(await resultFor(definitionWith({ id: 8 }))).toMatchObject({
        code: 1,
        out: expect.stringContaining("requests.line.json.id"),
      });
    },
  );
});
