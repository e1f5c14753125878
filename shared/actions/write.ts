import { Readable } from "node:stream";
import type { Action, ActionContext } from "../calls/context.ts";
import type { ActionConfigs } from "../definition/definition.ts";
import { evaluate } from "../expressions/expression.ts";
import { render, renderText } from "../expressions/template.ts";
import { checkFeedsNoTrigger, openDestination } from "../files/destination.ts";
import { openPacking, packs } from "../files/packing.ts";
import { place, resultOf } from "../files/place.ts";
import { neverPlain } from "../files/plaintext.ts";
import { transferOf } from "../files/progress.ts";
import { type Supply, streamed } from "../files/streamed.ts";
import { type Rows, tableOf, writeCsv, writeJsonLines } from "../formats/write-rows.ts";
import { downloaded } from "../http/download.ts";
import type { Content } from "../ports/file-store.ts";
import { Failure } from "../values/failure.ts";
import { type Json, stringifyJson } from "../values/json.ts";

type Config = ActionConfigs["write"];

const MEDIA_TYPES = {
  json: "application/json",
  text: "text/plain; charset=utf-8",
  base64: "application/octet-stream",
  csv: "text/csv; charset=utf-8",
  jsonl: "application/x-ndjson",
  xlsx: "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
};

type Kind = keyof typeof MEDIA_TYPES;

export const write: Action<Config> = async (config, context) => {
  const destination = await openDestination(config.to, context, config);
  const { store, path } = destination;
  const transfer = transferOf(context, config.ifExists === "overwrite");
  await checkFeedsNoTrigger(destination, context);
  await store.discard(path, transfer);
  const kind = (Object.keys(MEDIA_TYPES) as Kind[]).find((field) => config[field] !== undefined) as Kind;
  const supply = config.download ? downloaded(config.download, context) : await rendered(kind, config, context);
  const ending = { text: ".txt", base64: "" }[kind as string] ?? (kind ? `.${kind}` : "");
  const packing = packs(config) ? await openPacking(config, { path, ending }, context) : undefined;
  const candidate = streamed(neverPlain(supply, packing, destination), packing, destination, transfer, context);
  return resultOf(await place(candidate, destination, config.ifExists, await store.stat(path)), destination);
};

async function rendered(kind: Kind, config: Config, context: ActionContext): Promise<Supply> {
  const isList = kind === "csv" || kind === "jsonl" || kind === "xlsx";
  const open = await (isList ? listContent(kind, config, context) : valueContent(kind, config, context));
  return { again: "may differ", open: async (use) => use({ ...(await open()), mediaType: MEDIA_TYPES[kind] }) };
}

async function valueContent(kind: Kind, config: Config, context: ActionContext): Promise<() => Promise<Content>> {
  const { text, [kind]: template = null } = config;
  const value = text === undefined ? await render(template, context.scope) : await renderText(text, context.scope);
  if (value === undefined) throw new Failure("invalid", `${kind} has no value, so there is nothing to write`);
  const body = kind === "base64" ? fromBase64(value) : Buffer.from(kind === "json" ? stringifyJson(value) : `${value}`);
  return async () => ({ bytes: Readable.from([body]), size: body.length });
}

/** `Buffer.from` passes over what it cannot read, and the file would be corrupt. */
function fromBase64(value: Json): Buffer {
  const digits = typeof value === "string" ? value.replace(/^data:[^,]*;base64,|\s+/g, "").replace(/==?$/, "") : "?";
  if (digits.length % 4 !== 1 && !/[^\w+/-]/.test(digits)) return Buffer.from(digits, "base64");
  throw new Failure("invalid", "base64 must give text in Base64, such as an attachment's field base64");
}

async function listContent(kind: Kind, config: Config, context: ActionContext): Promise<() => Promise<Content>> {
  const { columns } = config;
  const elements = await rowsOf(kind, config[kind] ?? null, context);
  const rows = columns ? () => inColumns(elements, columns, context) : elements;
  return async () => {
    if (kind === "jsonl") return { bytes: writeJsonLines(rows) };
    const table = await tableOf(rows, columns && Object.keys(columns));
    if (kind === "csv") return { bytes: writeCsv(table, config) };
    return { bytes: (await import("../formats/xlsx/write.ts")).writeWorkbook(table) };
  };
}

/** The list that `template` gives. It may be gone through several times. */
async function rowsOf(field: string, template: Json, { scope, storedRows }: ActionContext): Promise<Rows> {
  if (storedRows) return storedRows;
  const value = await render(template, scope);
  if (value === undefined || value === null) {
    throw new Failure("invalid", `${field} has no value; if that means no rows, put its expression in [ ]`);
  }
  // JSONata gives a list of one as its element.
  return async function* () {
    yield* Array.isArray(value) ? value : [value];
  };
}

async function* inColumns(rows: Rows, columns: Record<string, string>, { scope }: ActionContext): AsyncIterable<Json> {
  const expressions = Object.entries(columns);
  let number = 0;
  for await (const element of rows()) {
    number++;
    const own = { ...scope, element };
    const cells: [string, Json][] = [];
    for (const [heading, expression] of expressions) {
      try {
        cells.push([heading, (await evaluate(expression, own)) ?? null]);
      } catch (error) {
        throw error instanceof Failure ? new Failure(error.kind, `Row ${number}, ${heading}: ${error.message}`) : error;
      }
    }
    yield Object.fromEntries(cells);
  }
}
