import { CommanderError } from "commander";
import { type Context, contextOf } from "./context.ts";
import { reportError } from "./output/errors.ts";
import { Misuse } from "./problem.ts";
import type { Terminal } from "./terminal.ts";
import { createProgram } from "./usage/program.ts";

/** Runs one command line and gives its exit code: 0 for success, 1 for failure, 2 for wrong usage. */
export async function main(args: string[], terminal: Terminal): Promise<number> {
  const context: Context = contextOf(terminal);
  try {
    await createProgram(context).parseAsync(args, { from: "user" });
    return 0;
  } catch (error) {
    if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : 2;
    reportError(context.err, error);
    return error instanceof Misuse ? 2 : 1;
  }
}
