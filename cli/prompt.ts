import { createInterface } from "node:readline";
import { Writable } from "node:stream";
import { harmless } from "./output/printer.ts";
import { Problem } from "./problem.ts";
import type { Terminal } from "./terminal.ts";

export async function confirm({ stdin, stderr }: Terminal, question: string): Promise<boolean> {
  stderr.write(`${harmless(question)} [y/N] `);
  for await (const line of createInterface({ input: stdin })) return /^y(es)?$/i.test(line.trim());
  return false;
}

/** Reads a line without showing it. */
export async function askHidden({ stdin, stderr }: Terminal, question: string): Promise<string> {
  const nowhere = new Writable({ write: (_chunk, _encoding, done) => done() });
  const reader = createInterface({ input: stdin, output: nowhere, terminal: true, historySize: 0 });
  stderr.write(`${harmless(question)} `);
  const lines: string[] = [];
  // A paste brings its further lines at once. Taking only the first would store a part of a key.
  reader.on("line", (line) => lines.push(line) === 1 && setTimeout(() => reader.close(), PASTE_MS));
  await new Promise((resolve) => reader.once("close", resolve));
  stderr.write("\n");
  if (lines.length > 1 || (lines.length === 1 && reader.line)) {
    throw new Problem(
      "The prompt takes one line, so nothing was stored.",
      "Send a longer value to standard input: … < FILE",
    );
  }
  return lines[0] ?? "";
}

const PASTE_MS = 50;
