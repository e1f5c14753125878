import type { Readable, Writable } from "node:stream";

export type Output = Writable & { isTTY?: boolean; columns?: number };

/** All that a command knows of its process, so that tests can run commands inside their own. */
export interface Terminal {
  stdin: Readable & { isTTY?: boolean };
  stdout: Output;
  stderr: Output;
  env: Record<string, string | undefined>;
  /** From this call on, the first SIGINT or SIGTERM aborts the signal and no longer ends the process. A second does. */
  catchInterrupt(): AbortSignal;
}

const INTERRUPTS = ["SIGINT", "SIGTERM"] as const;

/** `npm start` passes Ctrl-C on to a child that the terminal has told already. */
const ECHO_MS = 500;

export function processTerminal(): Terminal {
  const { stdout, stderr, env } = process;
  // The reader has left, as `head` does. That is no failure, and no reason for a server to stop.
  for (const output of [stdout, stderr]) {
    output.on("error", (error: NodeJS.ErrnoException) => {
      if (error.code !== "EPIPE") process.exitCode = 1;
    });
  }
  return {
    get stdin() {
      return process.stdin;
    },
    stdout,
    stderr,
    env,
    catchInterrupt,
  };
}

function catchInterrupt(): AbortSignal {
  const controller = new AbortController();
  const interrupt = (): void => {
    controller.abort();
    setTimeout(() => {
      for (const signal of INTERRUPTS) process.off(signal, interrupt);
    }, ECHO_MS).unref();
  };
  for (const signal of INTERRUPTS) process.on(signal, interrupt);
  return controller.signal;
}

export function whenAborted(signal: AbortSignal): Promise<void> {
  return new Promise((resolve) => (signal.aborted ? resolve() : signal.addEventListener("abort", () => resolve())));
}
