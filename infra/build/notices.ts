import { readdir, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { Metafile } from "esbuild";
import { ROOT } from "./bundle.ts";

/** A copy that a library keeps deeper inside itself counts as part of it. */
const PACKAGE_FOLDER = /(?:node_modules\/(?:@[^/]+\/)?[^/]+\/)+/;
const LEGAL_FILE = /^(licen[cs]e|notice|copying)/i;

/** Writes the licence of every library that went into a bundle. */
export async function writeNotices(metafiles: Metafile[]): Promise<void> {
  const inputs = metafiles.flatMap(({ inputs }) => Object.keys(inputs));
  const folders = new Set(inputs.flatMap((path) => PACKAGE_FOLDER.exec(path) ?? []));
  const users = new Map<string, string[]>();
  for (const folder of [...folders].sort()) {
    const { title, text } = await noticeOf(join(ROOT, folder));
    users.set(text, [...(users.get(text) ?? []), title]);
  }
  const sections = [...users].map(([text, titles]) => `${"=".repeat(80)}\n${titles.join("\n")}\n\n${text}\n`);
  await writeFile(
    join(ROOT, "dist/THIRD-PARTY-NOTICES.txt"),
    ["Mulligan's bundles hold these libraries.\n", ...sections].join("\n"),
  );
}

async function noticeOf(folder: string): Promise<{ title: string; text: string }> {
  const { name, version, license, licenses, author } = JSON.parse(await readFile(join(folder, "package.json"), "utf8"));
  const kind = license ?? licenses?.[0]?.type;
  const entries = await readdir(folder, { withFileTypes: true });
  const files = entries.filter((entry) => entry.isFile() && LEGAL_FILE.test(entry.name));
  const texts = await Promise.all(files.map((file) => readFile(join(folder, file.name), "utf8")));
  if (!kind && texts.length === 0) throw new Error(`${name} names no licence, so it cannot be bundled.`);
  const text =
    texts.join("\n").trim() ||
    `Published by ${author?.name ?? author ?? "its authors"} under ${kind}, with no licence file.`;
  return { title: `${name} ${version}${kind ? ` (${kind})` : ""}`, text };
}
