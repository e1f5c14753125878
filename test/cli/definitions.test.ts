import path from "node:path";
import { describe, expect, it } from "vitest";
import { stringify } from "yaml";
import { command, folderOf, hook, launch, setUpCommands } from "./terminal.ts";

const BAD = "id: bad\ntrigger: { type: webhook }\nsteps: [{ id: a, set: 1 }]\nretry:\n  after: 5m\n  times: 2\n";

describe("validate", () => {
  it("names file, line, field and what is allowed, for every file at once", async () => {
    const folder = folderOf({
      "a.yaml": hook("a"),
      "bad.yaml": BAD,
      "twin.json": JSON.stringify(hook("a")),
      "notes.txt": "?",
      "drafts/x.yaml": "?",
    });
    const { code, out, err } = await command(["validate", folder, path.join(folder, "missing.yaml")]);
    expect(code).toBe(1);
    expect(out).toBe(`ok  ${folder}/a.yaml  a\n`);
    expect(err.split("\n")).toEqual([
      expect.stringMatching(/bad\.yaml:5:\d+ {2}retry\.after .*1h.*(24h|1d)/),
      expect.stringMatching(/twin\.json {2}id {2}"a" is taken by .*a\.yaml/),
      expect.stringMatching(/missing\.yaml {2}There is no such file/),
      "error: Found 3 mistakes.",
      "",
    ]);
    const { issues } = JSON.parse((await command(["validate", folder, "--json"])).out);
    expect(issues[0]).toMatchObject({ file: `${folder}/bad.yaml`, line: 5, path: "retry.after" });
  });

  it("takes a file as Windows saves it, and refuses one whose accents it would garble", async () => {
    const text = stringify(hook("a", { description: "Zoë" })).replaceAll("\n", "\r\n");
    expect((await command(["validate", folderOf({ "a.yaml": `\uFEFF${text}` })])).code).toBe(0);
    expect((await command(["validate", folderOf({ "a.yaml": Buffer.from(text, "latin1") })])).err).toContain(
      "Save the file as UTF-8",
    );
  });
});

describe("apply", () => {
  it("creates, updates and leaves alone, with vars from a file in the same folder", async () => {
    const { mulligan, server } = await setUpCommands();
    await server.apply(hook("same"));
    await server.apply(hook("old"));
    const steps = [{ id: "a", set: ["{{ vars.PLACE }}", "{{ secrets.KEY }}"] }];
    const folder = folderOf({
      "1.yaml": hook("new"),
      "2.yaml": hook("old", { steps }),
      "3.yaml": hook("same"),
      "vars.yaml": { PLACE: "here" },
    });
    expect(await mulligan("apply", folder, "--vars", `${folder}/vars.yaml`)).toEqual({
      code: 0,
      out: "created   new\nupdated   old\nunchanged same\n",
      err: "The secret KEY is not set: mulligan secret set KEY\n",
    });
    expect((await server.api("GET", "/automations/old")).definition.steps[0].set[0]).toBe("here");
  });

  it("applies and prunes nothing if a file is bad or the folder is empty", async () => {
    const { mulligan, server } = await setUpCommands();
    await server.apply(hook("kept"));
    for (const folder of [folderOf({ "a.yaml": hook("a"), "bad.yaml": BAD }), folderOf({})]) {
      expect(await mulligan("apply", folder, "--prune")).toMatchObject({
        code: 1,
        err: expect.stringContaining("Nothing was applied."),
      });
    }
    expect((await server.list("/automations")).map(({ id }) => id)).toEqual(["kept"]);
  });

  it("shows a dry run's changes field by field, to the last digit", async () => {
    const { mulligan, server } = await setUpCommands();
    const text = (steps: string) => `id: a\ntrigger: { type: webhook }\nsteps: [${steps}]`;
    await mulligan(
      "apply",
      folderOf({ "a.yaml": text("{ id: b, set: { n: 8202522731445525542, same: 1 } }"), "gone.yaml": hook("gone") }),
    );
    const changed = folderOf({
      "a.yaml": text("{ id: first, set: x }, { id: b, set: { same: 1, n: 8202522731445525543 } }"),
    });
    expect((await mulligan("apply", changed, "--dry-run", "--prune")).out.split("\n")).toEqual([
      "would update a",
      '  - steps: ["b"]',
      '  + steps: ["first","b"]',
      '  + steps.first.set: "x"',
      "  - steps.b.set.n: 8202522731445525542",
      "  + steps.b.set.n: 8202522731445525543",
      "would delete gone",
      "",
    ]);
    expect((await server.list("/automations")).map(({ version }) => version)).toEqual([1, 1]);
  });

  it("prunes held runs only when told to", async () => {
    const { mulligan, server } = await setUpCommands();
    const old = await server.apply(hook("old"));
    await old.post("pause");
    await old.deliver();
    const folder = folderOf({ "a.yaml": hook("a") });
    expect(await mulligan("apply", folder, "--prune")).toMatchObject({
      code: 1,
      out: "",
      err: expect.stringContaining("would lose 1 held run"),
    });
    expect((await mulligan("apply", folder, "--prune", "--yes")).out).toBe("created   a\ndeleted   old\n");
    expect((await server.list("/automations")).map(({ id }) => id)).toEqual(["a"]);
  });
});

describe("delete", () => {
  it.each([
    ["\n", 1, 1],
    ["y\n", 0, 0],
  ])("asks a person, who answers %j", async (input, code, left) => {
    const { env, server } = await setUpCommands();
    await server.apply(hook("a"));
    expect(await launch(["delete", "a"], { env, input, columns: 80 }).ended).toMatchObject({
      code,
      err: expect.stringContaining("Delete a with all runs?"),
    });
    expect(await server.list("/automations")).toHaveLength(left);
  });
});
