import { randomBytes } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { pathToFileURL } from "node:url";
import { expect, onTestFinished, test } from "vitest";
import { createFileStores } from "../../shared/adapters/files/file-stores.ts";
import { readDefinition } from "../../shared/definition/definition.ts";
import { openSource } from "../../shared/triggers/files/source.ts";
import { scratchFolder } from "../support/scratch.ts";
import { failureOf, rawServer, rig } from "./rig.ts";

const NAME = 'Zoë "1".CSV';
const CONTENT = randomBytes(300_000);

async function withFile() {
  const { call, remote, host } = await rig();
  const folder = scratchFolder();
  const place = path.join(folder, NAME);
  fs.writeFileSync(place, CONTENT);
  const files = createFileStores({ disk: true, allowPrivate: "literal", quietMs: 0 });
  onTestFinished(() => files.close());
  const trigger = { type: "files", every: "1h", from: `${pathToFileURL(folder)}/` };
  const { trigger: listing } = readDefinition({ id: "test", trigger, steps: [{ id: "s", set: 1 }] });
  const context = { files, clock: host.clock, scope: {}, definition: { connections: [] }, timeLeftMs: () => Infinity };
  const file = await (await openSource(listing, context)).find(NAME);
  const send = (request) => {
    const definition = readDefinition({ id: "test", trigger, steps: [{ id: "s", http: request }] });
    return call(request, { files, file, definition });
  };
  return { remote, place, send };
}

test("a file goes with its length and type, and whole again after a redirect", async () => {
  const { send, remote } = await withFile();
  remote.on("/old", { status: 307, headers: { location: "/new" } });
  await send({ url: remote.url("/old"), method: "PUT", file: true });
  const [{ bytes, headers }] = remote.calls("/new");
  expect([bytes.equals(CONTENT), headers["content-length"], headers["content-type"]]).toEqual([
    true,
    "300000",
    "text/csv",
  ]);
});

test("a file is one part of a form, under its own name", async () => {
  const { send, remote } = await withFile();
  await send({ url: remote.url(), multipart: { before: "é", document: { file: true }, after: 1 } });
  const [{ bytes, headers }] = remote.calls();
  const { document, ...fields } = Object.fromEntries(await new Response(bytes, { headers }).formData());
  expect([fields, document.name, document.type]).toEqual([{ before: "é", after: "1" }, NAME, "text/csv"]);
  expect(Buffer.from(await document.arrayBuffer()).equals(CONTENT)).toBe(true);
});

test.each([{ file: true }, { multipart: { f: { file: true } } }])(
  "a file that is gone sends nothing: %j",
  async (body) => {
    const { send, remote, place } = await withFile();
    fs.rmSync(place);
    expect(await failureOf(send({ url: remote.url(), ...body }))).toMatchObject({ kind: "not_found", unsent: true });
    expect(remote.calls()).toEqual([]);
  },
);

test("a refusal that comes before the file is read is the answer", async () => {
  const { send } = await withFile();
  const { url } = await rawServer((_, response) => response.writeHead(413).end());
  expect(await failureOf(send({ url, file: true }))).toMatchObject({ kind: "rejected", status: 413 });
});
