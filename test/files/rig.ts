import { randomUUID } from "node:crypto";
import { expect, onTestFinished } from "vitest";
import { copy } from "../../shared/actions/copy.ts";
import { remove } from "../../shared/actions/delete.ts";
import { move } from "../../shared/actions/move.ts";
import { write } from "../../shared/actions/write.ts";
import { createFileStores, type FileStoreOptions } from "../../shared/adapters/files/file-stores.ts";
import { createHttp } from "../../shared/adapters/http/http.ts";
import type { ActionContext } from "../../shared/calls/context.ts";
import { readDefinition } from "../../shared/definition/definition.ts";
import { openSource } from "../../shared/triggers/files/source.ts";
import { fileItem, type SourceFile } from "../../shared/values/file.ts";
import { Masker } from "../../shared/values/masker.ts";
import type { Place } from "./places.ts";

const ACTIONS = { copy, move, delete: remove, write };

export const MIB = 2 ** 20;

/** The action and the store are cut off as if the process had died. */
export class Crash extends Error {}

/** A `checkpoint` that does something in the last moment before a source is removed. */
export function beforeRemoval(deed: () => unknown) {
  return async (note: string) => void (JSON.parse(note).stage === "removing" && (await deed()));
}

/** Bytes in which no two stretches are alike, so that a misplaced one shows. */
export function patterned(size: number): Buffer {
  const words = Uint32Array.from({ length: Math.ceil(size / 4) }, (_, index) => Math.imul(index, 2654435761));
  return Buffer.from(words.buffer, 0, size);
}

export interface RigOptions extends Partial<FileStoreOptions> {
  trigger?: object;
  connections?: object[];
  now?: number;
}

/** The file trigger and actions without the engine, for an automation that takes files from `in/` of a place. */
export function rig(place: Pick<Place, "url" | "connections">, options: RigOptions = {}) {
  const { trigger, connections = place.connections, now = Date.parse("2100-01-01"), ...stores } = options;
  const files = createFileStores({ disk: true, allowPrivate: "literal", quietMs: 0, ...stores });
  const http = createHttp({ allowPrivate: "literal" });
  onTestFinished(async () => void (await Promise.all([files.close(), http.close()])));

  const define = (step: object) =>
    readDefinition({
      id: "test",
      trigger: { type: "files", every: "1h", from: `${place.url}in/`, ...trigger },
      steps: [{ id: "step", ...step }],
      connections,
    });
  const call = {
    masker: new Masker([]),
    http,
    files,
    clock: { now: () => now },
    timeLeftMs: () => Infinity,
    makeRoom: async () => {},
  };
  const definition = define({ delete: {} });
  const source = () => openSource(definition.trigger, { ...call, definition, scope: {} });

  async function list(after?: string) {
    const found: SourceFile[] = [];
    for await (const file of (await source()).list(after)) found.push(file);
    return found;
  }

  /** One operation. Each `attempt` sees what the earlier ones noted. */
  function operation(step: object, file: SourceFile | null, item = file ? fileItem(file) : {}) {
    const definition = define(step);
    const { type, config } = definition.steps[0].action;
    const idempotencyKey = randomUUID();
    let progress: string | undefined;
    const context = ({ checkpoint, ...more }: Partial<ActionContext> = {}) => ({
      ...{
        ...call,
        definition,
        scope: { item },
        idempotencyKey,
        log: { omitted: new Set() },
        departures: { note: async () => {}, find: async () => undefined },
        repeatable: true,
        file,
        state: progress,
        ...more,
      },
      async checkpoint(note: string) {
        progress = note;
        await checkpoint?.(note);
      },
    });
    return { context, attempt: (more?: Partial<ActionContext>) => ACTIONS[type](config, context(more)) };
  }

  const find = async (path: string) => (await source()).find(path);
  return {
    files,
    list,
    find,
    operation,
    paths: async (after?: string) => (await list(after)).map(({ path }) => path),
    /** Applies a step to the file that is at `path` now. */
    apply: async (step: object, path: string) => operation(step, await find(path)).attempt(),
  };
}

export function failure(kind: string, words: string | RegExp = "") {
  return { kind, message: typeof words === "string" ? expect.stringContaining(words) : expect.stringMatching(words) };
}
