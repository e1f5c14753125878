import {
  type Document,
  isMap,
  isNode,
  isPair,
  isScalar,
  isSeq,
  LineCounter,
  parseAllDocuments,
  type Scalar,
  visit,
  type YAMLError,
} from "yaml";
import { Failure } from "../values/failure.ts";
import { type Json, parseJson } from "../values/json.ts";
import { LongNumber, parseNumber } from "../values/long-number.ts";
import { type Issue, Refusal } from "../values/refusal.ts";
import { SENT_AS_TEXT } from "./sent-as-text.ts";

export interface Position {
  line: number;
  column: number;
}

export interface SourceIssue extends Issue, Position {
  file: string;
}

export interface Source {
  value: Json;
  /** Where the field at `path` is written or, if it is missing, the nearest one around it. */
  locate(path: readonly (string | number)[]): Position;
}

const JSON_NUMBER = /^-?(0|[1-9]\d*)(\.\d+)?([eE][+-]?\d+)?$/;

/** Reads YAML or JSON with exact numbers. Throws a `Refusal` whose issue is a `SourceIssue`. Also runs in a browser. */
export function parseYaml(original: string, file: string, { keepSpelling = false } = {}): Source {
  const text = original.replace(/^\uFEFF/, "").replaceAll(/\r\n?/g, "\n");
  const lineCounter = new LineCounter();
  const positionOf = (offset = 0): Position => {
    const { line, col } = lineCounter.linePos(offset);
    return { line: Math.max(line, 1), column: Math.max(col, 1) };
  };
  const refuse = (offset: number | undefined, message: string): never => {
    throw refusalAt(file, positionOf(offset), message);
  };

  // YAML would read many a slip in JSON as text.
  if (/\.json$/i.test(file)) checkJson(text, file);
  const all = parseAllDocuments(text, { lineCounter, merge: true, prettyErrors: false });
  const [document, second] = all.filter(({ contents }) => !(isScalar(contents) && contents.source === ""));
  if (!document) return refuse(0, "the file is empty");
  const [error] = [...document.errors, ...document.warnings];
  if (error) refuse(error.pos[0], explain(error, text.split("\n")[positionOf(error.pos[0]).line - 1] ?? ""));
  if (second) refuse(second.range[0], "a second document begins here; give each its own file");

  visit(document, {
    Pair(_, { key }) {
      if (!isScalar(key)) return refuse(isNode(key) ? key.range?.[0] : 0, QUOTE_TEMPLATES);
      if (typeof key.value !== "symbol") key.value = key.source;
    },
    Alias(_, alias, parents) {
      const target = alias.resolve(document);
      if (!target)
        refuse(alias.range?.[0], `*${alias.source} names no anchor; put a glob that begins with * in quotes`);
      if (target && parents.includes(target)) refuse(alias.range?.[0], `*${alias.source} contains itself`);
    },
    Scalar(key, scalar, parents) {
      if (scalar.type === "PLAIN" && /^(\S.*)?\{\{/.test(scalar.comment ?? "")) {
        refuse(scalar.range?.[1], "# begins a comment here, which cuts the value short; put the value in quotes");
      }
      if (key === "key" || typeof scalar.value !== "number") return;
      const field = parents.filter(isPair).at(-2)?.key;
      scalar.value = numberOf(scalar, isScalar(field) && SENT_AS_TEXT.includes(field.source ?? ""), keepSpelling);
    },
  });
  try {
    return { value: document.toJS(), locate: (path) => positionOf(offsetOf(document, path)) };
  } catch (cause) {
    return refuse(0, (cause as Error).message);
  }
}

const QUOTE_TEMPLATES =
  'put a value that holds {{ }} in quotes, as in "{{ item.id }}": YAML reads bare braces as an object';

function explain({ code, message }: YAMLError, line: string): string {
  if (code === "TAB_AS_INDENT" || /^ *\t/.test(line)) return "YAML does not allow tabs as indentation; use spaces";
  if (line.includes("\u00a0")) return "this line holds a no-break space, as copied text often does; use a plain one";
  if (line.startsWith("```")) return "leave out the ``` lines around the definition";
  if (code === "DUPLICATE_KEY") return "this key is given twice";
  if (code === "TAG_RESOLVE_FAILED") return "put a value that begins with ! in quotes; in an expression, write $not(…)";
  if (/^[^"']*("[^"]*"[^"']*|'[^']*'[^"']*)*\{\{/.test(line)) return QUOTE_TEMPLATES;
  const hasColon = code === "BLOCK_AS_IMPLICIT_KEY" && /: .*: /.test(line);
  return hasColon ? 'put a value that holds ": " in quotes' : `not valid YAML: ${message}`;
}

/** What JSON would not call a number, such as the postcode 01234, +4930123456 or 0x52a9, stays as it was written. */
function numberOf({ source = "" }: Scalar, isSentAsText: boolean, keepSpelling: boolean): Json {
  const digits = source.replace(/^(-?)\./, "$10.");
  if (!JSON_NUMBER.test(digits)) return source;
  const value = parseNumber(digits);
  if (String(value) === source) return value;
  if (isSentAsText) return source;
  return keepSpelling ? new LongNumber(digits) : value;
}

function offsetOf(document: Document, path: readonly (string | number)[]): number | undefined {
  let node: unknown = document.contents;
  let offset = document.contents?.range?.[0];
  for (const name of path) {
    const pair = isMap(node) ? node.items.find(({ key }) => (key as Scalar).value === String(name)) : undefined;
    const mark = isSeq(node) ? node.items[Number(name)] : pair?.key;
    if (!isNode(mark)) break;
    offset = mark.range?.[0];
    node = pair ? pair.value : mark;
  }
  return offset;
}

function checkJson(text: string, file: string): void {
  try {
    parseJson(text);
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    const [place = "", line = 1, column = 1] = / at line (\d+), column (\d+)/.exec(error.message) ?? [];
    throw refusalAt(file, { line: Number(line), column: Number(column) }, error.message.replace(place, ""));
  }
}

export function refusalAt(file: string, { line, column }: Position, message: string): Refusal {
  const issue: SourceIssue = { path: "", message, file, line, column };
  return new Refusal("invalid", `${file}:${line}:${column}: ${message}`, [issue]);
}
