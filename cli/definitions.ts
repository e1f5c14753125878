import { readdir, readFile, stat } from "node:fs/promises";
import { join, resolve } from "node:path";
import type { Definition } from "../shared/definition/definition.ts";
import { loadDefinition, parseVars } from "../shared/definition/source.ts";
import type { Json } from "../shared/values/json.ts";
import { Refusal } from "../shared/values/refusal.ts";
import type { PlacedIssue } from "./output/errors.ts";

export type Vars = ReturnType<typeof parseVars>;

export interface DefinitionFile {
  file: string;
  /** What the API takes. */
  input: Json;
  definition: Definition;
}

export interface Checked {
  good: DefinitionFile[];
  issues: PlacedIssue[];
}

const DEFINITION_NAME = /^[^.].*\.(ya?ml|json)$/i;

export async function readVars(file: string | undefined): Promise<Vars> {
  return file === undefined ? {} : parseVars(await readFile(file, "utf8"), file);
}

/** Reads every file, so that all mistakes are told at once. `varsFile` is passed over if a folder holds it. */
export async function checkDefinitions(paths: string[], vars: Vars, varsFile?: string): Promise<Checked> {
  const checked: Checked = { good: [], issues: [] };
  const seen = new Set(varsFile === undefined ? [] : [resolve(varsFile)]);
  for (const path of paths) {
    await noteIssues(checked, path, async () => {
      for (const file of await filesAt(path)) {
        if (seen.has(resolve(file))) continue;
        seen.add(resolve(file));
        await noteIssues(checked, file, () => addFile(checked.good, file, vars));
      }
    });
  }
  return checked;
}

/** All of the definitions, or a refusal that says what was therefore not done. */
export async function readDefinitions(
  paths: string[],
  varsFile: string | undefined,
  otherwise: string,
): Promise<DefinitionFile[]> {
  const { good, issues } = await checkDefinitions(paths, await readVars(varsFile), varsFile);
  if (issues.length > 0) throw new Refusal("invalid", otherwise, issues);
  return good;
}

/** Only what is directly in a folder, so that drafts and vars can lie in folders below it. */
async function filesAt(path: string): Promise<string[]> {
  if (!(await stat(path)).isDirectory()) return [path];
  const entries = await readdir(path, { withFileTypes: true });
  const names = entries.filter((entry) => !entry.isDirectory() && DEFINITION_NAME.test(entry.name));
  if (names.length === 0)
    throw new Refusal("invalid", "There is no .yaml, .yml or .json file directly in this folder.");
  return names.map(({ name }) => join(path, name)).sort();
}

async function addFile(good: DefinitionFile[], file: string, vars: Vars): Promise<void> {
  const { input, definition } = loadDefinition(await readFile(file, "utf8"), file, vars);
  const twin = good.find((other) => other.definition.id === definition.id);
  if (twin) throw new Refusal("invalid", `The id "${definition.id}" is taken by ${twin.file}.`);
  good.push({ file, input, definition });
}

async function noteIssues({ issues }: Checked, file: string, work: () => Promise<void>): Promise<void> {
  try {
    await work();
  } catch (error) {
    const { message, code, syscall } = error as NodeJS.ErrnoException;
    if (!(error instanceof Refusal) && !syscall) throw error;
    if (error instanceof Refusal && error.issues.length > 0)
      issues.push(...error.issues.map((issue) => ({ file, ...issue })));
    else issues.push({ file, path: "", message: code === "ENOENT" ? "There is no such file or folder." : message });
  }
}
