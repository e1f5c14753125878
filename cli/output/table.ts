import stringWidth from "string-width";
import { type Printer, type Span, textOf, toned } from "./printer.ts";

const GAP = 2;
/** A narrow terminal wraps rather than cut the last column to nothing. */
const LEAST_LAST_WIDTH = 40;

/** Aligned columns, to which rows can be added. On a terminal the last is cut to fit; a file or pipe gets all of it. */
export class GrowingTable {
  private widths: number[] | undefined;

  constructor(
    private readonly out: Printer,
    private readonly heads: string[],
  ) {}

  add(rows: Span[][]): void {
    const all = this.widths ? rows : [this.heads.map((head) => toned("dim", head.toUpperCase())), ...rows];
    const widths = widen(this.widths ?? [], all);
    const room =
      ((this.out.output.isTTY && this.out.output.columns) || Infinity) - widths.reduce((sum, width) => sum + width, 0);
    this.out.lines(
      all.map((row) => padded(row.with(-1, cut(row.at(-1) ?? "", Math.max(room, LEAST_LAST_WIDTH))), widths)),
    );
    this.widths = widths;
  }
}

export function printTable(out: Printer, heads: string[], rows: Span[][]): void {
  new GrowingTable(out, heads).add(rows);
}

/** Aligned columns with no heads, and nothing cut. */
export function printRows(out: Printer, rows: Span[][]): void {
  const widths = widen([], rows);
  out.lines(rows.map((row) => padded(row, widths)));
}

/** Names and their values, leaving out those that have none. */
export function printFields(out: Printer, fields: Record<string, Span | null | undefined | false>): void {
  printRows(
    out,
    Object.entries(fields).flatMap(([name, value]) => (value ? [[toned("dim", name), value]] : [])),
  );
}

export function cut(span: Span, width: number): Span {
  if (width === Infinity) return span;
  // Twice the width leaves room for marks that take none, and spares measuring a value of megabytes.
  const characters = [...textOf(span).slice(0, 2 * width + 2)];
  if (characters.length <= width && widthOf(span) <= width) return span;
  characters.length = Math.min(characters.length, width - 1);
  while (stringWidth(characters.join("")) >= width) characters.pop();
  return toned(typeof span === "string" ? undefined : span.tone, `${characters.join("")}…`);
}

/** The width of every column but the last, gap included. */
function widen(widths: number[], rows: Span[][]): number[] {
  return rows.reduce(
    (most, row) => row.slice(0, -1).map((cell, column) => Math.max(most[column] ?? 0, widthOf(cell) + GAP)),
    widths,
  );
}

function padded(row: Span[], widths: number[]): Span[] {
  const last = row.findLastIndex((cell) => textOf(cell) !== "");
  return row
    .slice(0, last + 1)
    .flatMap((cell, column) => (column < last ? [cell, " ".repeat((widths[column] ?? 0) - widthOf(cell))] : [cell]));
}

const widthOf = (span: Span): number => stringWidth(textOf(span));
