import { Printer } from "./output/printer.ts";
import type { Terminal } from "./terminal.ts";

/** What every command is given. */
export interface Context {
  terminal: Terminal;
  /** Results. */
  out: Printer;
  /** Errors, advice and progress. */
  err: Printer;
}

export function contextOf(terminal: Terminal): Context {
  return { terminal, out: new Printer(terminal.stdout, terminal.env), err: new Printer(terminal.stderr, terminal.env) };
}
