import { CsvError, parse } from "csv-parse/sync";
import { Failure } from "../../values/failure.ts";
import type { JsonObject } from "../../values/json.ts";
import { groupFields } from "./form.ts";

const DELIMITERS = [",", ";", "\t", "|"];

/** One object for each row, named by the first. Every value stays text, so 007 and a 19-digit id keep their digits. */
export function parseCsv(text: string): JsonObject[] {
  // Excel writes and obeys a first line such as `sep=;`.
  const declared = /^"?sep=(.)"?[\r\n]/i.exec(text)?.[1];
  const delimiter = declared ?? delimiterOf(text);
  let names: string[] | undefined;
  const rows: JsonObject[] = [];
  const take = (cells: string[], line: number): void => {
    if (cells.every((cell) => cell.trim() === "")) return;
    if (names) rows.push(rowOf(names, cells, line));
    else names = cells.map((cell) => cell.trim());
  };
  try {
    parse(text, {
      delimiter,
      record_delimiter: ["\r\n", "\n", "\r"],
      from_line: declared ? 2 : 1,
      trim: true,
      relax_quotes: true,
      relax_column_count: true,
      on_record: (cells, { lines }) => void take(cells, lines),
    });
  } catch (error) {
    throw error instanceof CsvError ? new Failure("invalid", `not valid CSV: ${error.message}`) : error;
  }
  return rows;
}

/** The header decides, since names seldom hold a delimiter, while values hold decimal commas. */
function delimiterOf(text: string): string {
  const header = /^.*\S.*/m.exec(text.slice(0, 64 * 1024).replace(/"[^"]*"/g, "x"))?.[0] ?? "";
  const count = (delimiter: string): number => header.split(delimiter).length;
  return DELIMITERS.reduce((best, delimiter) => (count(delimiter) > count(best) ? delimiter : best));
}

function rowOf(names: string[], cells: string[], line: number): JsonObject {
  // Spreadsheets pad rows with empty, unnamed columns.
  const width = names.findLastIndex((name) => name !== "") + 1;
  const filled = cells.findLastIndex((cell) => cell !== "") + 1;
  if (filled > width || cells.length < width) {
    const counts = `line ${line} has ${Math.max(filled, Math.min(cells.length, width))} fields and the header has ${width}`;
    throw new Failure("invalid", `not valid CSV: ${counts}. The first line must name the columns`);
  }
  const fields = cells.slice(0, width).map((cell, index): [string, string] => [names[index] as string, cell]);
  return groupFields(fields.filter(([name, cell]) => name !== "" || cell !== ""));
}
