import { SECOND } from "../../shared/values/duration.ts";
import { type Printer, textOf } from "./printer.ts";
import { cut } from "./table.ts";

const ERASE_LINE = "\r\u001b[K";
const REDRAW_MS = 100;
const LOG_MS = 10 * SECOND;

/** One line that is redrawn on a terminal. Elsewhere, long work gets a new line now and then. */
export class Progress {
  private shown = "";
  private shownAt = Date.now();

  constructor(private readonly err: Printer) {}

  show(text: string): void {
    const { output } = this.err;
    if (text === this.shown || Date.now() - this.shownAt < (output.isTTY ? REDRAW_MS : LOG_MS)) return;
    this.shown = text;
    this.shownAt = Date.now();
    if (output.isTTY) output.write(ERASE_LINE + textOf(cut(text, (output.columns || 80) - 1)));
    else this.err.line(text);
  }

  clear(): void {
    if (this.shown && this.err.output.isTTY) this.err.output.write(ERASE_LINE);
    this.shown = "";
  }
}
