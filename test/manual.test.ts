import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";

const pages = fs
  .readdirSync("docs")
  .filter((name) => name.endsWith(".md"))
  .map((name) => `docs/${name}`);
const read = (file: string) => fs.readFileSync(file, "utf8");
const prose = (page: string) => read(page).replaceAll(/^```.*?^```/gms, "");

function linksIn(page: string) {
  return [...prose(page).matchAll(/\[([^\]]+)\]\((?!https?:)([^)#]*)(?:#([^)]+))?\)/g)].map(([, text, to, anchor]) => ({
    text,
    file: to ? path.join(path.dirname(page), to) : page,
    anchor,
  }));
}

function anchorsIn(page: string) {
  return [...prose(page).matchAll(/^#+ (.*)/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replaceAll(/[^\w -]/g, "")
      .replaceAll(" ", "-"),
  );
}

test.each(["README.md", ...pages])("the links of %s lead somewhere", (page) => {
  const leads = ({ file, anchor }) => fs.existsSync(file) && (!anchor || anchorsIn(file).includes(anchor));
  expect(linksIn(page).filter((link) => !leads(link))).toEqual([]);
});

test("the README lists every page", () => {
  expect(linksIn("README.md").map(({ file }) => file)).toEqual(expect.arrayContaining(pages));
});

test("each guarantee quotes a test that exists", () => {
  const quotes = linksIn("docs/guarantees.md").filter(({ file }) => file.endsWith(".test.ts"));
  expect(quotes.length).toBeGreaterThan(20);
  expect(quotes.filter(({ file, text }) => !read(file).includes(text))).toEqual([]);
});
