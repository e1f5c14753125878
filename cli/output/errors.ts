import { type Issue, Refusal } from "../../shared/values/refusal.ts";
import { Problem } from "../problem.ts";
import { type Printer, type Span, toned } from "./printer.ts";

export interface PlacedIssue extends Issue {
  file?: string;
  line?: number;
  column?: number;
}

/** `orders.yaml:7:3  retry.after  …`, which editors and terminals turn into a link. */
export function issueLine({ file, line, column, path, message }: PlacedIssue): Span[] {
  const place = [file, line, column].filter(Boolean).join(":");
  return [toned("bold", place && `${place}  `), toned("cyan", path && `${path}  `), message];
}

export function reportError(err: Printer, error: unknown): void {
  if (error instanceof Refusal) err.lines(error.issues.map(issueLine));
  err.line(toned("red", "error: "), error instanceof Error ? error.message : String(error));
  if (error instanceof Problem && error.advice) err.line(toned("dim", error.advice));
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
