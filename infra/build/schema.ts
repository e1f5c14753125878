import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { definitionJsonSchema } from "../../shared/definition/json-schema.ts";
import { ROOT } from "./bundle.ts";

/** The JSON Schema from which editors complete and check a definition. */
export async function buildSchema(): Promise<undefined> {
  await mkdir(join(ROOT, "dist"), { recursive: true });
  await writeFile(join(ROOT, "dist/definition.schema.json"), `${JSON.stringify(definitionJsonSchema(), null, 2)}\n`);
}
