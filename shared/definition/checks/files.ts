import { Failure } from "../../values/failure.ts";
import { ENCRYPTED_ENDING } from "../../values/file.ts";
import { isSftp, type Location, parseFolder, parseLocation } from "../../values/location.ts";
import { traitsOf } from "../action.ts";
import { writtenBy } from "../email.ts";
import { emailsOf, requestsOf, stepsIn } from "../references.ts";
import type { Definition } from "../schema.ts";
import { feedsTrigger } from "./feedback.ts";
import { failureAt, type Path, type Problem } from "./problem.ts";

const NEEDS_FILE = "works on the item's file, so it can only be used in a step after a files or file-event trigger";

/** Whether locations can be read and reached, and whether there is a file where one is needed. */
export function* fileProblems(definition: Definition): Generator<Problem> {
  const { trigger } = definition;
  const source = "from" in trigger ? trigger : undefined;
  const sourceProblems = source ? [...selectionProblems(source)] : [];
  yield* sourceProblems;

  for (const [place, { action, each }] of stepsIn(definition)) {
    const path = [...place, action.type];
    const hasFile = source && place[0] === "steps";
    const { copiesFile, removesFile } = traitsOf(action);
    if (!hasFile && (copiesFile || removesFile)) {
      yield { path, message: NEEDS_FILE };
    } else if (action.type === "read") {
      const { from } = action.config;
      if (from === undefined && !hasFile) yield { path, message: `${NEEDS_FILE}, unless from names a file` };
      yield* failureAt([...path, "from"], () => {
        if (from !== undefined) literalFolder(from);
        if (from?.endsWith("/")) throw new Failure("invalid", "must name a file, not a folder");
      });
    } else if (action.type === "move" && each !== undefined) {
      const cure = "use copy with each, and add a step after it: { id: clear, delete: {} }";
      yield { path: [...place, "each"], message: `would move the file on from place to place; ${cure}` };
    } else if (action.type === "copy" || action.type === "move" || action.type === "write") {
      const { to } = action.config;
      yield* failureAt([...path, "to"], () => {
        literalFolder(to);
        if (!hasFile && to.endsWith("/")) throw new Failure("invalid", "must name a file, since the item is none");
        if (ENCRYPTED_ENDING.test(to) && isSurelyPlain(action.config))
          throw new Failure(
            "invalid",
            "would not be encrypted, in spite of its name; add encrypt, or change the ending",
          );
        if (source && sourceProblems.length === 0 && feedsTrigger(action.config, source)) {
          const cure = "choose a place outside from, or add it to exclude";
          throw new Failure("invalid", `would feed this automation's own trigger; ${cure}`);
        }
      });
    }
  }

  for (const [place, { attach }] of emailsOf(definition)) {
    const path = [...place, "attach"];
    for (const each of attach) {
      if (typeof each === "object") {
        if (!source || place[0] !== "steps") yield { path, message: NEEDS_FILE };
      } else if (!writtenBy(each, definition)) {
        yield* failureAt(path, () => {
          literalFolder(each);
          if (each.endsWith("/")) throw new Failure("invalid", "must name a file, not a folder");
        });
      }
    }
  }

  for (const [path, { file, multipart = {} }] of requestsOf(definition)) {
    if (source && path[0] === "steps") continue;
    if (file) yield { path: [...path, "file"], message: NEEDS_FILE };
    for (const [name, part] of Object.entries(multipart)) {
      if (typeof part !== "string") yield { path: [...path, "multipart", name], message: NEEDS_FILE };
    }
  }
}

function* selectionProblems(source: Extract<Definition["trigger"], { from: string }>): Generator<Problem> {
  yield* failureAt(["trigger", "from"], () => {
    if (source.from.includes("{{"))
      throw new Failure("invalid", "is not a template: only {{ vars.NAME }} can stand here");
    const folder = parseFolder(source.from);
    if (source.type === "file-event" && isSftp(folder)) {
      throw new Failure("invalid", "SFTP has no events; use a files trigger with every and select: new");
    }
  });
  for (const field of ["match", "exclude"] as const) {
    const path: Path = ["trigger", field];
    if (source[field].some((glob) => /^\/|^\.\.\/|:\/\//.test(glob))) {
      yield { path, message: "must be a glob over the path below from, such as **/*.csv, with no leading /" };
    }
    if (source[field].some((glob) => glob.endsWith("/"))) {
      yield { path, message: "only files match, so a glob cannot end in /; for all in a folder write folder/**" };
    }
  }
}

/** Other content may be encrypted already, which shows when it is read. */
function isSurelyPlain(config: Record<string, unknown>): boolean {
  const has = (field: string): boolean => config[field] !== undefined;
  return !has("encrypt") && ["json", "csv", "jsonl", "xlsx", "compress", "decrypt"].some(has);
}

/** Data may choose only what lies below this. */
function literalFolder(to: string): Location {
  const [literal = ""] = to.split("{{");
  const [folder] = /^\w+:\/\/.*\//s.exec(literal) ?? [];
  if (folder) return parseLocation(folder);
  throw new Failure(
    "invalid",
    "must begin with a folder that is written out: s3://bucket/, sftp://user@host/ or file:///",
  );
}
