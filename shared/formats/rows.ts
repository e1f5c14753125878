import { posix } from "node:path";
import { Failure, orFailure } from "../values/failure.ts";
import { PGP_ENDING } from "../values/file.ts";
import { type Json, parseJson } from "../values/json.ts";
import { about, type Bytes, peek, type Source } from "./bytes.ts";
import { TooLarge } from "./compression.ts";
import { rootOf } from "./decode.ts";
import { gunzip } from "./gzip.ts";
import { readJsonLines } from "./json-lines.ts";
import type { Cipher, Decryption } from "./pgp.ts";
import { allRows, type Row } from "./table.ts";
import { decodeStream } from "./text.ts";
import type { Archive } from "./zip.ts";

export type { Row };

export type RowFormat = "csv" | "xlsx" | "jsonl" | "json" | "xml";

export interface RowOptions {
  /** The file's name. It tells the format, unless `format` does, and stands in errors. */
  name: string;
  format?: RowFormat | undefined;
  charset?: string | undefined;
  skip?: number | undefined;
  sheet?: string | number | undefined;
  /**
   * A plain path such as `body.orders.order` is followed through a file of any size. For any other `expression` the
   * file is held whole and given to `select`, which answers undefined if the expression yields nothing.
   */
  items?: { expression: string; select(body: Json): Promise<Json[] | undefined> } | undefined;
  decrypt?: Decryption | undefined;
}

const ENDINGS = new Map<string, RowFormat>(
  Object.entries({
    csv: "csv",
    tsv: "csv",
    xlsx: "xlsx",
    xlsm: "xlsx",
    jsonl: "jsonl",
    ndjson: "jsonl",
    json: "json",
    xml: "xml",
  } as const),
);
const PLAIN_PATH = /^body(\.([A-Za-z_]\w*|`[^`@#]+`))*$/;
/** Of an archive with files, and of an empty one. */
const ZIP_STARTS = ["504b0304", "504b0506"];
const MAX_LAYERS = 4;
/** The same as for an answer to a request. */
const MAX_HELD_BYTES = 10 * 2 ** 20;

/** A file, or what has come out of it so far. */
interface Layer {
  name: string;
  bytes: Bytes;
  depth: number;
  /** Until it has been used. */
  decrypt: Cipher | undefined;
}

/**
 * The rows of a file of any size, in batches, some of which may be empty. A row that cannot be read comes with its
 * `failure`. **No row counts before the last has come:** a cut-off file or a bad signature shows only at the end.
 * What `bytes` throws is passed on as it is. Whatever is wrong with the file is an `invalid` failure that names it.
 */
export async function* readRows(bytes: Bytes, options: RowOptions): AsyncGenerator<Row[]> {
  const { name } = options;
  const decrypt = options.decrypt && (await (await import("./pgp.ts")).decrypter(options.decrypt));
  yield* about(name, bytes, (source) => unwrap({ name, bytes: source, depth: 0, decrypt }, source, options));
}

async function* unwrap(layer: Layer, source: Source, options: RowOptions): AsyncGenerator<Row[]> {
  const { name, depth, decrypt } = layer;
  if (depth > MAX_LAYERS) throw new Failure("invalid", `packed beyond the limit of ${MAX_LAYERS} layers`);
  const { start, all } = await peek(layer.bytes, 4096);
  const inner = (change: Partial<Layer>): AsyncGenerator<Row[]> =>
    unwrap({ ...layer, depth: depth + 1, ...change }, source, options);

  if (start[0] === 0x1f && start[1] === 0x8b) {
    return yield* inner({ name: name.replace(/\.gz(ip)?$/i, ""), bytes: source.guard(gunzip(all)) });
  }
  if (ZIP_STARTS.includes(start.toString("hex", 0, 4))) {
    const archive = await (await import("./zip.ts")).openZip(all);
    try {
      source.checkUnfolded(archive.files.reduce((sum, { size }) => sum + size, 0));
      if (!archive.files.some((file) => file.name === "_rels/.rels")) {
        const file = tableIn(archive, options.format);
        return yield* inner({ name: file.name, bytes: file.read() });
      }
      if (decrypt) throw new Failure("invalid", "not encrypted with PGP, though decrypt is set");
      const { readWorkbook } = await import("./xlsx/read.ts");
      return yield* selected(
        readWorkbook(archive, options, (size) => source.checkUnfolded(size)),
        options,
      );
    } finally {
      await archive.close();
    }
  }
  if (decrypt) {
    return yield* inner({ name: name.replace(PGP_ENDING, ""), bytes: source.guard(decrypt(all)), decrypt: undefined });
  }
  if (PGP_ENDING.test(name) && (!options.format || (start[0] ?? 0) >> 7 === 1 || start.includes("-----BEGIN PGP"))) {
    throw new Failure("invalid", "encrypted, and needs decrypt with its key");
  }
  const [, packing] = /\.(gz|zip)$/i.exec(name) ?? [];
  if (packing) throw new Failure("invalid", `cut off, or no ${packing} file in spite of its name`);
  yield* parse(name, start, all, options);
}

/** The one file that is meant. To choose among several would leave rows out unseen. */
function tableIn({ files }: Archive, format: RowFormat | undefined): Archive["files"][number] {
  const visible = files.filter(({ name }) => !/(^|\/)(\.|__MACOSX\/)/.test(name));
  const tables = visible.filter(({ name }) => (format ? formatOf(name) === format : formatOf(name)));
  const [only, another] = visible.length > 1 ? tables : visible;
  if (only && !another) return only;
  const names = visible.slice(0, 10).map(({ name }) => name);
  throw new Failure(
    "invalid",
    `a zip archive that must hold one file of rows, and holds ${names.join(", ") || "none"}`,
  );
}

function formatOf(name: string): RowFormat | undefined {
  return ENDINGS.get(posix.extname(name).slice(1).toLowerCase());
}

async function* parse(name: string, start: Buffer, bytes: Bytes, options: RowOptions): AsyncGenerator<Row[]> {
  const { charset, skip, items, format = formatOf(name) } = options;
  // Even an export without rows has a header, so this is what a failed one leaves.
  if (start.length === 0 && format !== "jsonl") throw new Failure("invalid", "empty, as if it were cut off");
  if (format === "xlsx" || (!format && /\.xls$/i.test(name))) {
    (await import("./xlsx/read.ts")).checkIsZip(start);
    throw new Failure("invalid", "a workbook that is cut off");
  }
  if (!format)
    throw new Failure("invalid", "of no format that its name tells: set format to csv, xlsx, jsonl, json or xml");
  if (rootOf(start.toString()) === "html") throw new Failure("invalid", "a web page, not data");
  const path = pathOf(items?.expression ?? "body");
  const isStreamed = path !== undefined && (format !== "xml" || path.length > 0);
  const text = decodeStream(isStreamed ? bytes : limited(bytes), charset);

  if (format === "csv") {
    if (/^\s*\[?\s*\{\s*"/.test(start.toString())) throw new Failure("invalid", "JSON that cannot be read as a table");
    // Excel's tab-separated "Unicode Text" is quoted as CSV is.
    const isTsv = /\.tsv$/i.test(name) && start[0] !== 0xff;
    return yield* selected((await import("./csv.ts")).readCsv(text, { skip, isTsv }), options);
  }
  if (format === "jsonl") return yield* selected(readJsonLines(text, skip), options);
  if (isStreamed) {
    const read =
      format === "json" ? (await import("./json-rows.ts")).readJson : (await import("./xml-rows.ts")).readXml;
    if (!(yield* read(text, path))) throw noItems(items?.expression);
    return;
  }
  let whole = "";
  for await (const piece of text) whole += piece;
  const body = format === "json" ? parseJson(whole) : (await import("./xml.ts")).parseXml(whole);
  yield items ? await select(body, items) : [{ line: 1, item: body }];
}

/** For `items`, a table's `body` is the list of its rows. */
async function* selected(batches: AsyncIterable<Row[]>, { items }: RowOptions): AsyncGenerator<Row[]> {
  if (!items || items.expression.trim() === "body") return yield* batches;
  const rows = await allRows(batches);
  yield rows.filter(({ failure }) => failure);
  yield await select(
    rows.flatMap(({ item, failure }) => (failure ? [] : [item])),
    items,
  );
}

async function select(body: Json, items: NonNullable<RowOptions["items"]>): Promise<Row[]> {
  const list = await orFailure(() => items.select(body));
  if (list instanceof Failure) throw new Failure(list.kind, `a file on which items fails: ${list.message}`);
  if (!list) throw noItems(items.expression);
  return list.map((item) => ({ line: undefined, item }));
}

/** A slip in `items` must not pass for a file without rows, which would then be archived. */
function noItems(expression: string | undefined): Failure {
  return new Failure(
    "invalid",
    `without anything at ${expression} (if that means no rows, set items: "[${expression}]")`,
  );
}

function pathOf(expression: string): string[] | undefined {
  if (!PLAIN_PATH.test(expression.trim())) return undefined;
  return Array.from(expression.matchAll(/`([^`]+)`|\w+/g), ([bare, quoted]) => quoted ?? bare).slice(1);
}

async function* limited(bytes: Bytes): Bytes {
  let size = 0;
  for await (const chunk of bytes) {
    size += chunk.length;
    if (size > MAX_HELD_BYTES) {
      const advice = "for a file of any size, items must be a plain path such as body.orders.order";
      throw new Failure("invalid", `${new TooLarge(MAX_HELD_BYTES).message}; ${advice}`);
    }
    yield chunk;
  }
}
