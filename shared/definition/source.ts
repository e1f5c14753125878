import { isJsonObject, type Json, type JsonObject, stringifyJson } from "../values/json.ts";
import { Refusal } from "../values/refusal.ts";
import { Problems } from "./checks/problem.ts";
import { CONNECTIONS, type Connection, connectionTypeOf, isConnection } from "./connection.ts";
import { type Definition, MAX_TEXT_BYTES, parseConnection, parseDefinition } from "./definition.ts";
import { putVars, type Vars } from "./vars.ts";
import { parseYaml, refusalAt, type SourceIssue } from "./yaml.ts";

export type { SourceIssue, Vars };

/** Leaves room for comments and indentation around a definition of the largest size. */
const MAX_FILE_LENGTH = 1024 * 1024;

/** What a file holds. `input` has the vars put in, and is what the API takes. `text` is set if it says the same. */
export type Source = { input: Json; definition: Definition; text?: string } | { input: Json; connection: Connection };

/** Reads the file of an automation or of a connection. Issues are `SourceIssue`s. */
export function loadSource(text: string, fileName: string, vars: Vars = {}): Source {
  return load(text, fileName, (value) => {
    if (isConnection(value)) return connectionIn(value, vars);
    const source = definitionIn(value, vars);
    // The same file must not make a new version each time that it is applied from another system.
    const own = text.replaceAll(/\r\n?/g, "\n");
    const isKept = Buffer.byteLength(own) <= MAX_TEXT_BYTES && stringifyJson(source.input) === stringifyJson(value);
    return isKept ? { ...source, text: own } : source;
  });
}

function definitionIn(value: Json, vars: Vars): { input: Json; definition: Definition } {
  const input = putVars(value, vars);
  return { input, definition: parseDefinition(input) };
}

function connectionIn(value: Json, vars: Vars): Source {
  // A var may hold the URL, which decides how the other fields are read.
  const { url = null } = value as JsonObject;
  const type = connectionTypeOf(putVars({ url }, vars, CONNECTIONS.http));
  const input = putVars(value, vars, CONNECTIONS[type]);
  return { input, connection: parseConnection(input) };
}

/** Reads YAML or JSON, and places each problem that `parse` finds in it. */
export function load<Loaded>(text: string, fileName: string, parse: (value: Json) => Loaded): Loaded {
  if (text.length > MAX_FILE_LENGTH) {
    throw refusalAt(
      fileName,
      { line: 1, column: 1 },
      "the file is far larger than the limit of 256 KiB for a definition",
    );
  }
  const { value, locate } = parseYaml(text, fileName);
  try {
    return parse(value);
  } catch (error) {
    if (!(error instanceof Problems)) throw error;
    const issues = error.problems
      .map(({ path, message }): SourceIssue => ({ path: path.join("."), message, file: fileName, ...locate(path) }))
      .sort((a, b) => a.line - b.line);
    throw new Refusal("invalid", `${fileName}: ${error.message}`, issues);
  }
}

/** Reads a YAML or JSON file of names and their values. */
export function parseVars(text: string, fileName: string): Vars {
  // Whether 2.10 is a number or a version shows only where it is used.
  const { value, locate } = parseYaml(text, fileName, { keepSpelling: true });
  if (isJsonObject(value)) return value;
  throw refusalAt(fileName, locate([]), "a vars file holds names and values, one NAME: value a line");
}
