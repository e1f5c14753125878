import type { PlacedIssue } from "../../infra/definition-files.ts";
import { Refusal } from "../../shared/values/refusal.ts";
import { Problem } from "../problem.ts";
import { type Printer, type Span, toned } from "./printer.ts";

const SYSTEM_ADVICE: Record<string, string> = {
  EADDRINUSE: "Choose another port with --port, or let --port 0 pick one.",
  EADDRNOTAVAIL: "--host must be an address of this machine, or 0.0.0.0 for all of them.",
};

/** `orders.yaml:7:3  retry.after  …`, which editors and terminals turn into a link. */
export function issueLine({ file, line, column, path, message }: PlacedIssue): Span[] {
  const place = [file, line, column].filter(Boolean).join(":");
  return [toned("bold", place && `${place}  `), toned("cyan", path && `${path}  `), message];
}

export function reportError(err: Printer, error: unknown): void {
  if (error instanceof Refusal)
    err.lines(error.issues.filter(({ message }) => !error.message.includes(message)).map(issueLine));
  err.line(toned("red", "error: "), error instanceof Error ? error.message : String(error));
  const advice = error instanceof Problem ? error.advice : SYSTEM_ADVICE[(error as NodeJS.ErrnoException).code ?? ""];
  if (advice) err.line(toned("dim", advice));
  if (isBug(error))
    err.lines(
      String(error.stack)
        .split("\n")
        .slice(1)
        .map((frame) => [toned("dim", frame)]),
    );
}

function isBug(error: unknown): error is Error {
  return error instanceof TypeError || error instanceof RangeError || error instanceof ReferenceError;
}
