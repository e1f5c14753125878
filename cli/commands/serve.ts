import { startServer } from "../../infra/local/server.ts";
import { applyAutomation } from "../../shared/engine/automations/commands.ts";
import type { Context } from "../context.ts";
import type { DefinitionFile } from "../definitions.ts";
import { EventLog } from "../output/event-log.ts";
import { toned } from "../output/printer.ts";
import { packagePath } from "../package.ts";
import { Misuse, Problem } from "../problem.ts";
import { whenAborted } from "../terminal.ts";

export interface ServeOptions {
  port: number;
  host: string;
  data: string;
  vars?: string;
  publicUrl?: string;
  clock?: "real" | "manual";
  now?: number;
}

export type Server = Awaited<ReturnType<typeof startServer>>;

export async function serve(context: Context, paths: string[], options: ServeOptions): Promise<void> {
  if (options.now !== undefined && options.clock !== "manual") throw new Misuse("--now needs --clock manual.");
  if (paths.length === 0) return serveDefinitions(context, [], options);
  const { readDefinitions } = await import("../definitions.ts");
  return serveDefinitions(context, await readDefinitions(paths, options.vars, "The server was not started."), options);
}

/** Runs until it is interrupted, then lets the work under way finish. */
export async function serveDefinitions(
  { terminal, out }: Context,
  files: DefinitionFile[],
  { port, host, data, publicUrl, clock, now }: ServeOptions,
  whenReady?: (server: Server) => Promise<void>,
): Promise<void> {
  const interrupt = terminal.catchInterrupt();
  let readClock = (): number => now ?? Date.now();
  const log = new EventLog(out, () => readClock());
  const server = await startServer({
    data,
    port,
    host,
    publicUrl,
    token: terminal.env.MULLIGAN_TOKEN || undefined,
    clock: clock === "manual" ? { manual: true, now: readClock() } : undefined,
    telemetry: log,
    consoleDir: packagePath("dist/console"),
  }).catch((error: NodeJS.ErrnoException) => {
    if (error.code !== "EADDRINUSE") throw error;
    throw new Problem(`Port ${port} is in use.`, "Choose another with --port, or let --port 0 pick one.");
  });
  readClock = () => server.host.clock.now();
  try {
    for (const { definition, input } of files) await applyAutomation(server.host, definition.id, input);
    log.flush();
    out.line(toned("bold", "Mulligan"), ` is listening on ${server.url}`);
    // A file or pipe is read by more people than the token is meant for.
    if (out.output.isTTY)
      out.line("Console: ", toned("cyan", `${server.url}/#token=${encodeURIComponent(server.token)}`));
    await whenReady?.(server);
    await whenAborted(interrupt);
    out.line("Finishing the work under way. Interrupt again to leave it for the next start.");
  } finally {
    await server.close();
    log.flush();
  }
}
