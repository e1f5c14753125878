import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import { PassThrough, Writable } from "node:stream";
import { onTestFinished } from "vitest";
import { stringify } from "yaml";
import { main } from "../../cli/main.ts";
import { scratchFolder } from "../support/scratch.ts";
import { setUp } from "../support/server.ts";

export interface CommandOptions {
  env?: Record<string, string>;
  input?: string | Uint8Array;
  /** Makes all three streams a terminal of this width. */
  columns?: number;
}

export class Screen extends Writable {
  text = "";
  readonly isTTY: boolean;

  constructor(readonly columns?: number) {
    super();
    this.isTTY = columns !== undefined;
  }

  _write(chunk, _encoding, done) {
    this.text += chunk;
    this.emit("wrote");
    done();
  }

  async shows(pattern: RegExp) {
    while (!pattern.test(this.text)) await once(this, "wrote");
    return pattern.exec(this.text);
  }
}

/** Starts a command inside this process. It is interrupted when the test ends. */
export function launch(args: string[], { env = {}, input, columns }: CommandOptions = {}) {
  const stdin = Object.assign(new PassThrough(), { isTTY: columns !== undefined });
  if (input !== undefined || !stdin.isTTY) stdin.end(input);
  const [stdout, stderr] = [new Screen(columns), new Screen(columns)];
  const controller = new AbortController();
  const terminal = {
    stdin,
    stdout,
    stderr,
    env: { MULLIGAN_DATA: scratchFolder(), ...env },
    catchInterrupt: () => controller.signal,
  };
  const ended = main(args, terminal).then((code) => ({ code, out: stdout.text, err: stderr.text }));
  const interrupt = () => {
    controller.abort();
    return ended;
  };
  onTestFinished(interrupt);
  return { stdin, stdout, stderr, ended, interrupt };
}

export const command = (args: string[], options?: CommandOptions) => launch(args, options).ended;

/** A server, and `mulligan(...args)` pointed at its data folder. */
export async function setUpCommands() {
  const world = await setUp();
  const env = { MULLIGAN_DATA: world.server.options.data };
  const mulligan = async (...args: string[]) => {
    const result = await command(args, { env });
    await world.server.settle();
    return result;
  };
  return { ...world, env, mulligan };
}

/** A new folder with these files. What is not text or bytes is written as YAML. */
export function folderOf(files: Record<string, unknown>) {
  const folder = scratchFolder();
  for (const [name, content] of Object.entries(files)) {
    fs.mkdirSync(path.dirname(path.join(folder, name)), { recursive: true });
    const isRaw = typeof content === "string" || content instanceof Uint8Array;
    fs.writeFileSync(path.join(folder, name), isRaw ? content : stringify(content));
  }
  return folder;
}

export const hook = (id: string, more = {}) => ({
  id,
  trigger: { type: "webhook" },
  steps: [{ id: "a", set: 1 }],
  ...more,
});
