import { type Command, Option } from "commander";
import type { Context } from "../context.ts";
import { examples, httpUrl, port, time } from "./values.ts";

export function addLocalCommands(program: Command, context: Context): void {
  program
    .command("serve")
    .description("apply definitions and run them on this machine")
    .argument("[paths...]", "definition files, or folders of them")
    .option("--port <number>", "0 picks a free one", port, 4100)
    .option("--host <address>", "where to listen", "127.0.0.1")
    .option("--data <dir>", "where everything is stored", context.terminal.env.MULLIGAN_DATA || ".mulligan")
    .option("--vars <file>", "values for vars.NAME, as YAML or JSON")
    .option("--public-url <url>", "the start of webhook URLs, behind a proxy or tunnel", httpUrl)
    .addOption(new Option("--clock <kind>", "a manual clock moves only when told").choices(["real", "manual"]))
    .option("--now <time>", "where a manual clock starts", time)
    .addHelpText(
      "after",
      examples("mulligan serve automations --vars vars.yaml", "mulligan serve --clock manual --port 0"),
    )
    .action(async (paths, options) => (await import("../commands/serve.ts")).serve(context, paths, options));
}
