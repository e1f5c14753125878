import { readdirSync, readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { connectionJsonSchema, definitionJsonSchema } from "../../shared/definition/json-schema.ts";
import { loadSource, parseVars } from "../../shared/definition/source.ts";
import { evaluate } from "../../shared/expressions/expression.ts";
import { render } from "../../shared/expressions/template.ts";
import { parseJson, stringifyJson } from "../../shared/values/json.ts";

const read = (file) => readFileSync(file, "utf8");
const filesIn = (folder, pattern) =>
  readdirSync(folder, { recursive: true })
    .filter((name) => pattern.test(name))
    .map((name) => `${folder}/${name}`);
const blocksIn = (file, language) =>
  [...read(file).matchAll(/^```(\w+)\n(.*?)^```/gms)].filter(([, tag]) => tag === language).map(([, , text]) => text);
const isDefinition = (text) => /^id:/m.test(text) && /^trigger:/m.test(text);
const mergedVars = (texts) => Object.assign({}, ...texts.map((text) => parseVars(text, "vars.yaml")));

describe("examples", () => {
  const files = filesIn("examples", /(?<!\.test)\.ya?ml$/);
  const vars = mergedVars(files.filter((file) => /vars/.test(file)).map(read));

  test.each(files.filter((file) => !/vars/.test(file)))("%s is valid", (file) => {
    const { definition, connection } = loadSource(read(file), file, vars);
    expect(definition?.id ?? connection.connection).toBe(/([\w-]+)\.ya?ml$/.exec(file)[1]);
  });
});

describe("definitions in the manual", () => {
  const pages = [...readdirSync(".").filter((name) => name.endsWith(".md")), ...filesIn("docs", /\.md$/)];
  const blocks = pages.flatMap((page) =>
    blocksIn(page, "yaml")
      .filter(isDefinition)
      .map((text) => [page, /^id: *(\S+)/m.exec(text)[1], text]),
  );

  // A page gives its vars in a block whose first line is a comment that says so.
  test.each(blocks)("%s: %s is valid", (page, id, text) => {
    const vars = mergedVars(blocksIn(page, "yaml").filter((block) => /^#.*vars/.test(block) && !isDefinition(block)));
    expect(loadSource(text, `${page} (${id})`, vars).definition.id).toBe(id);
  });
});

describe("connections in the manual", () => {
  const blocks = blocksIn("docs/connections.md", "yaml").filter((text) => text.startsWith("connection:"));

  test.each(blocks.map((text) => [/: (\S+)/.exec(text)[1], text]))("%s is valid", (name, text) => {
    expect(loadSource(text, name, { BANK_CA: "a certificate" }).connection.connection).toBe(name);
  });
});

describe("the reference", () => {
  const fields = [];
  const words = new Set();
  JSON.stringify([definitionJsonSchema(), connectionJsonSchema()], (_, schema) => {
    fields.push(...Object.entries(schema?.properties ?? {}));
    for (const word of [...Object.keys(schema?.properties ?? {}), ...(schema?.enum ?? [])]) words.add(word);
    return schema;
  });

  test("names every field and every choice of the schema", () => {
    const named = (read("docs/definitions.md") + read("docs/connections.md"))
      .replaceAll(/^```.*?^```/gms, "")
      .match(/`[^`]+`/g)
      .join(" ")
      .match(/[\w$-]+/g);
    expect(words.size).toBeGreaterThan(100);
    expect([...words].filter((word) => !named.includes(word))).toEqual([]);
  });

  test("is also there for editors, as a description of each field", () => {
    expect(fields.filter(([, { description }]) => !description).map(([name]) => name)).toEqual([]);
  });
});

describe("the page on expressions", () => {
  const page = "docs/expressions.md";
  const scope = { item: parseJson(blocksIn(page, "json")[0]) };
  const tables = read(page).matchAll(/^\| (Template|Expression) +\| Result.*\n.*\n((?:\|.*\n)+)/gm);
  const rows = [...tables].flatMap(([, kind, table]) =>
    [...table.matchAll(/^\| (?:`` (.*?) ``|`(.*?)`) +\| `(.*?)` +\|/gm)].map(([, long, short, result]) => [
      long ?? short,
      result,
      kind,
    ]),
  );

  test.each(rows)("%s gives %s", async (source, result, kind) => {
    expect(stringifyJson(await (kind === "Template" ? render : evaluate)(source, scope))).toBe(result);
  });
});
