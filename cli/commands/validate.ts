import { checkDefinitions } from "../../infra/definition-files.ts";
import type { Context } from "../context.ts";
import { issueLine } from "../output/errors.ts";
import { type JsonOption, printJson } from "../output/json.ts";
import { toned } from "../output/printer.ts";
import { counted } from "../output/words.ts";
import { Problem } from "../problem.ts";

export async function validate(
  { out, err }: Context,
  paths: string[],
  options: JsonOption & { vars?: string },
): Promise<void> {
  const { good, issues } = checkDefinitions(paths, options.vars);
  if (options.json) {
    printJson(out, { valid: good.map(({ file, definition }) => ({ file, id: definition.id })), issues });
  } else {
    out.lines(good.map(({ file, definition }) => [toned("green", "ok"), `  ${file}  `, toned("dim", definition.id)]));
    err.lines(issues.map(issueLine));
  }
  if (issues.length > 0) throw new Problem(`Found ${counted(issues.length, "mistake")}.`);
}
