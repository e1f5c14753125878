import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { loadSource, parseVars } from "../../shared/definition/source.ts";
import { evaluate } from "../../shared/expressions/expression.ts";
import { render } from "../../shared/expressions/template.ts";
import { parseJson, stringifyJson } from "../../shared/values/json.ts";
import { call, FOLDER, sample } from "./samples.ts";

const CLEAN = `id: orders
description: |
  Zoë's orders,
  in €
trigger:
  type: webhook
steps:
  - id: send
    http:
      url: https://api.example.com/
      text: Order
`;
const load = (text, file = "a.yaml") => loadSource(text, file, {}).input;

function issues(text, file = "a.yaml") {
  try {
    return load(text, file);
  } catch (error) {
    return error.issues.map(({ file, line, path, message }) => `${file}:${line} ${path} ${message}`);
  }
}

describe("a file as people save it", () => {
  test.each([
    ["a byte-order mark and CRLF", `\uFEFF${CLEAN.replaceAll("\n", "\r\n")}`],
    ["CR alone", CLEAN.replaceAll("\n", "\r")],
    ["document markers", `# Orders\n---\n${CLEAN}---\n`],
    ["tabs and spaces around values", CLEAN.replace("type: webhook", "type:\twebhook \t").trimEnd()],
    ["an anchor merged in", CLEAN.replace("type: webhook", "<<: &base { type: webhook }")],
  ])("with %s is the same definition", (_, text) => expect(load(text)).toEqual(load(CLEAN)));

  test("as JSON indented with tabs is the same definition", () => {
    const json = JSON.stringify(load(CLEAN), null, "\t").replaceAll("\n", "\r\n");
    expect(load(`\uFEFF${json}`, "a.json")).toEqual(load(CLEAN));
  });

  test.each([
    ["  type:", "\ttype:", /^a.yaml:6 .*tabs/],
    ["text: Order", "text: {{ item.id }}", /^a.yaml:11 .*in quotes/],
    ["text: Order", "text: {{ item.id }} arrived", /^a.yaml:11 .*in quotes/],
    ["text: Order", "json: { a: Order {{ item.id }} }", /^a.yaml:11 .*in quotes/],
    ["text: Order", "text: Order #{{ item.id }}", /^a.yaml:11 .*begins a comment/],
    ["id: orders", "id:\u00a0orders", /^a.yaml:1 .*no-break space/],
    ["text: Order", "text: Order: new", /^a.yaml:11 .*in quotes/],
    ["text: Order", "text: *.csv", /^a.yaml:11 .*glob/],
    ["text: Order", "text: !item.paid", /^a.yaml:11 .*\$not/],
    ["text: Order", "json: &loop [*loop]", /^a.yaml:11 .*contains itself/],
    ["text: Order", "url: https://other.example.com/", /^a.yaml:11 .*twice/],
    ["text: Order", "text: a\n---\nid: b", /^a.yaml:12 .*second document/],
    ["text: Order", "txt: Order", /^a.yaml:11 steps.0.http.txt .*did you mean text/],
    ["text: Order", 'json:\n        a.b:\n          - "{{ itme }}"', /^a.yaml:13 steps.0.http.json.a.b.0 /],
    ["      url: https://api.example.com/\n", "", /^a.yaml:9 steps.0.http.url is required/],
    [CLEAN, "# nothing yet\n", /^a.yaml:1 .*empty/],
  ])("with %j as %j names the line", (clean, slip, message) => {
    expect(issues(CLEAN.replace(clean, slip))).toEqual([expect.stringMatching(message)]);
  });

  test("with a slip in JSON names the line", () => {
    expect(issues('{\n"id": "a",\n"description": tru\n}', "a.json")).toEqual([
      expect.stringMatching(/^a.json:3 .*not valid JSON/),
    ]);
    expect(issues('{\n"id": "a",\n"id": "b"\n}', "a.json")).toEqual([expect.stringMatching(/^a.json:3 .*twice/)]);
  });

  test("that expands without bound is refused", () => {
    const levels = Array.from({ length: 30 }, (_, n) => `a${n + 1}: &a${n + 1} [*a${n}, *a${n}]`);
    expect(issues(["a0: &a0 [x]", ...levels].join("\n"))).toEqual([expect.stringMatching(/alias/)]);
  });
});

test("numbers keep their digits", () => {
  const fields = `json: { id: 8202522731445525542, n: 2.10, half: .5, zip: 01234, tel: +4930123, hex: 0x1F, 007: no, day: 2026-01-02 }
      headers: { Version: 2.10, Account: 8202522731445525542 }`;
  const { config } = loadSource(CLEAN.replace("text: Order", fields), "a.yaml", {}).definition.steps[0].action;
  expect(stringifyJson(config.json)).toBe(
    '{"id":8202522731445525542,"n":2.1,"half":0.5,"zip":"01234","tel":"+4930123","hex":"0x1F","007":"no","day":"2026-01-02"}',
  );
  expect(config.headers).toEqual({ Version: "2.10", Account: "8202522731445525542" });
});

describe("vars", () => {
  const withVars = (fields, vars) => loadSource(JSON.stringify(sample(fields)), "a.json", vars).input;
  const setting = (set, vars) => withVars({ steps: [{ id: "one", set }] }, vars).steps[0].set;

  test("stay text in an object that holds templates", async () => {
    const text = "{{ 1+1 }}";
    const vars = {
      HEADERS: { "x-a": text },
      AUTH: { basic: { user: text } },
      STEP: { id: "two", set: { [text]: [text] } },
    };
    const http = { url: "https://example.com/{{ item.id }}", headers: "{{ vars.HEADERS }}", auth: "{{ vars.AUTH }}" };
    const { steps } = withVars({ steps: [{ id: "one", http }, "{{ vars.STEP }}"] }, vars);
    expect(await render(steps, { item: { id: 7 } })).toEqual([
      { id: "one", http: { url: "https://example.com/7", headers: vars.HEADERS, auth: vars.AUTH } },
      vars.STEP,
    ]);
  });

  test("read as if they had been written in place", () => {
    const vars = parseVars(
      "api: { url: http://localhost:8080 }\nBUCKET: b\nEVERY: 5m\nTIMES: 3\nGLOBS: ['*.a']",
      "vars.yaml",
    );
    const fields = (url, from, every, times, match) => ({
      trigger: { ...FOLDER, from, every, match },
      retry: { after: "1h", times },
      steps: [call("one", { http: { url } })],
    });
    const given = fields(
      "{{ vars.api.url }}/{{ item.name }}",
      "s3://{{ vars.BUCKET }}/",
      "{{ vars.EVERY }}",
      "{{ vars.TIMES }}",
      "{{vars.GLOBS}}",
    );
    expect(withVars(given, vars)).toEqual(
      sample(fields("http://localhost:8080/{{ item.name }}", "s3://b/", "5m", 3, ["*.a"])),
    );
  });

  test("keep a number's spelling in a URL or a query", () => {
    const vars = parseVars("V: 19.0\nALL: { p: 2.10 }", "vars.yaml");
    const http = {
      url: "https://x.test/v{{ vars.V }}/me",
      query: "{{ vars.ALL }}",
      headers: { V: "{{ vars.V }}" },
      json: "{{ vars.ALL }}",
    };
    expect(withVars({ steps: [{ id: "one", http }] }, vars).steps[0].http).toEqual({
      url: "https://x.test/v19.0/me",
      query: { p: "2.10" },
      headers: { V: "19.0" },
      json: { p: 2.1 },
    });
  });

  test("are values anywhere in an expression", async () => {
    const vars = parseVars("ID: 8202522731445525542\nLOW: -1\nNAMES: { a: x }\nN: null", "vars.yaml");
    const source = '[item.rows[id = vars.ID].n, 1-vars.LOW, $$.vars.NAMES.a, vars.N ?? 2, item.vars.ID, "vars.ID"]';
    const item = parseJson(
      '{ "rows": [{ "id": 8202522731445525543, "n": 1 }, { "id": 8202522731445525542, "n": 2 }] }',
    );
    expect(await evaluate(withVars({ label: source }, vars).label, { item })).toEqual([2, 2, "x", null, "vars.ID"]);
  });

  test("stay text, whatever they hold", async () => {
    const text = fc.string({
      unit: fc.constantFrom("{", "}", "{{", "}}", '"', "'", "\\", "$&", " ", "item.n", "vars.A", "\n"),
    });
    const template = [
      "{{ vars.A }}",
      "{{ vars.A }}{{ item.n }}",
      "{{ vars.A }}{{ vars.B }}!",
      "{{ vars.A & item.n }}",
      "{{ vars.ALL }}",
    ];
    await fc.assert(
      fc.asyncProperty(text, text, async (A, B) => {
        const rendered = await render(setting(template, { A, B, ALL: { [A]: [B] } }), { item: { n: 1 } });
        expect(rendered).toEqual([A, `${A}1`, `${A}${B}!`, `${A}1`, { [A]: [B] }]);
      }),
      { seed: 1, numRuns: 100 },
    );
  });

  test("that are missing or misused are named", () => {
    expect(() => setting("{{ vars.HOTS }}", { HOST: "a" })).toThrow(
      /steps.0.set: vars.HOTS has no value; did you mean HOST/,
    );
    expect(() => setting("{{ vars.api-host }}", { "api-host": "a" })).toThrow("vars.`api-host`");
    expect(() => parseVars("HOST=a\n", "vars.env")).toThrow(/^vars.env:1:1: .*NAME: value/);
  });
});
