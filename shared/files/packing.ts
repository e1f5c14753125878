import { posix } from "node:path";
import type { CallContext } from "../calls/context.ts";
import type { ActionConfigs } from "../definition/definition.ts";
import { renderText } from "../expressions/template.ts";
import { about, inBlocks } from "../formats/bytes.ts";
import { gzip } from "../formats/gzip.ts";
import type { Bytes } from "../ports/file-store.ts";
import { digest } from "../values/digest.ts";
import { PGP_ENDING } from "../values/file.ts";

type PackingConfig = Pick<ActionConfigs["copy"], "decrypt" | "compress" | "encrypt">;

/** What is done to content on its way into a file. */
export interface Packing {
  apply(bytes: Bytes): Bytes;
  /** No two results are alike, so a file can be known only by a note of what was written. */
  isRandom: boolean;
  decrypts: boolean;
  /** It changes with the keys. */
  keysId: string;
  mediaType: string | undefined;
}

export function packs({ decrypt, compress, encrypt }: PackingConfig): boolean {
  return (decrypt ?? compress ?? encrypt) !== undefined;
}

/** For the file at `path`. Keys that cannot be used fail here, before anything is read. */
export async function openPacking(
  config: PackingConfig,
  { path, ending }: { path: string; ending: string },
  context: CallContext,
): Promise<Packing> {
  const { compress } = config;
  const [decrypt, encrypt] = [await renderKeys(config.decrypt, context), await renderKeys(config.encrypt, context)];
  const name = posix.basename(path).replace(PGP_ENDING, "");
  const stages: ((bytes: Bytes) => Bytes)[] = [];
  if (decrypt) {
    const cipher = await (await import("../formats/pgp.ts")).decrypter(decrypt);
    stages.push((bytes) => about("The file", bytes, cipher));
  }
  if (compress) stages.push(inBlocks, compress === "gzip" ? gzip : await zipper(name, ending));
  if (encrypt) {
    const armored = /\.asc$/i.test(path);
    stages.push(await (await import("../formats/pgp.ts")).encrypter(encrypt, { name, armored }));
  }
  return {
    apply: (bytes) => stages.reduce((input, stage) => stage(input), bytes),
    isRandom: encrypt !== undefined,
    decrypts: decrypt !== undefined,
    keysId: digest([encrypt?.key ?? "", decrypt?.verify ?? ""]),
    mediaType: encrypt ? "application/octet-stream" : compress && `application/${compress}`,
  };
}

/** The fields of `decrypt` or `encrypt`, filled in. */
async function renderKeys<Keys extends Record<string, string | undefined>>(
  templates: Keys | undefined,
  { scope, masker }: CallContext,
): Promise<Keys | undefined> {
  if (!templates) return undefined;
  const keys: Record<string, string> = {};
  for (const [field, template] of Object.entries(templates)) {
    if (template === undefined) continue;
    keys[field] = await renderText(template, scope);
    if (field === "passphrase" || keys[field].includes("PRIVATE KEY")) masker.add(keys[field]);
  }
  return keys as Keys;
}

/** `orders.csv.zip` holds `orders.csv`, and so does `orders.zip` if the content's `ending` is `.csv`. */
async function zipper(archiveName: string, ending: string): Promise<(bytes: Bytes) => Bytes> {
  const { zip } = await import("../formats/zip.ts");
  const stem = archiveName.replace(/\.zip$/i, "") || "content";
  return (bytes) => zip([{ name: /\.[a-z]\w{0,5}$/i.test(stem) ? stem : stem + ending, bytes }]);
}
