import { stringifyJson } from "../../shared/values/json.ts";
import type { Printer } from "./printer.ts";

export interface JsonOption {
  json?: boolean;
}

export function printJson(out: Printer, value: unknown): void {
  out.lines(
    stringifyJson(value, 2)
      .split("\n")
      .map((line) => [line]),
  );
}
