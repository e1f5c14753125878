import { type Command, Option } from "commander";
import { OPERATION_STATUSES, RUN_STATUSES } from "../../shared/api/resources.ts";
import type { Context } from "../context.ts";
import { examples, ID_ARGUMENT, JSON_OPTION, remoteCommand } from "./common.ts";
import { integer, repeated, since } from "./values.ts";

const WAIT_OPTION = ["--wait", "show progress until the end, and exit 1 unless it succeeds"] as const;
const NO_WAIT_OPTION = ["--no-wait", "with --failed: return at once, also on a terminal"] as const;
const SINCE_OPTION = ["--since <when>", "with --failed: a duration back from now, or a time", since] as const;

const limit = integer(1, 1_000_000);

export function addRunCommands(program: Command, context: Context): void {
  program.commandsGroup("Runs:");

  remoteCommand(program, "runs")
    .description("list an automation's runs, newest first")
    .argument(...ID_ARGUMENT)
    .addOption(new Option("--status <status>", "only runs with this status").choices(RUN_STATUSES))
    .option("--label <text>", "only runs with this label")
    .option("--unresolved", "only failures that wait for a person to retry or dismiss them")
    .option("-n, --limit <count>", "how many", limit, 20)
    .option("-f, --follow", "go on, with a line for each change (with --json, one object a line)")
    .option(...JSON_OPTION)
    .addHelpText("after", examples("runs orders --unresolved", "runs orders --label 1042", "runs orders --follow"))
    .action(async (id, options) => (await import("../commands/runs.ts")).runs(context, id, options));

  remoteCommand(program, "show")
    .description("show one run: what it sent, what was answered, its retries and its item")
    .argument(...ID_ARGUMENT)
    .argument("[run]", "default: the newest")
    .addOption(new Option("--status <status>", "only operations with this status").choices(OPERATION_STATUSES))
    .option("-n, --limit <count>", "how many operations", limit, 200)
    .addOption(new Option("--curl", "print each request as a curl command").conflicts("json"))
    .addOption(new Option("--as-test", "print a test file that replays it").conflicts(["json", "curl", "status"]))
    .option(...JSON_OPTION)
    .addHelpText(
      "after",
      examples("show orders", "show nightly RUN --status failure", "show orders RUN --as-test > orders.test.yaml"),
    )
    .action(async (id, run, options) => (await import("../commands/show.ts")).show(context, id, run, options));

  remoteCommand(program, "run")
    .description("fire an automation now")
    .argument(...ID_ARGUMENT)
    .option("--item <json>", "run on this item: JSON, @FILE, or @- for standard input")
    .addOption(
      new Option("--file <path>", "run on this file below `from`; may be repeated")
        .argParser(repeated)
        .conflicts("item"),
    )
    .addOption(
      new Option("--cursor <value>", "poll from this earlier position, and run what is not known yet").conflicts([
        "item",
        "file",
      ]),
    )
    .option(...WAIT_OPTION)
    .option(...JSON_OPTION)
    .addHelpText(
      "after",
      examples(
        "run orders",
        `run signups --item '{"email": "zoe@example.com"}' --wait`,
        "run nightly --file 2027/a.csv",
        "run orders --cursor 2027-01-01T00:00:00Z",
      ),
    )
    .action(async (id, options) => (await import("../commands/run.ts")).run(context, id, options));

  remoteCommand(program, "retry")
    .description("retry one run now, or all that failed")
    .argument("[id]", "the automation; with --failed, default: all")
    .argument("[run]", "the run, or its newest retry if it has any")
    .addOption(
      new Option("--mode <mode>", "with the current definition and files, or the original ones").choices([
        "replan",
        "resume",
      ]),
    )
    .option("--from <step>", "also redo this step and those that depend on it")
    .option("--patch <json>", "correct the item with a JSON merge patch: JSON, @FILE, or @-")
    .addOption(new Option("--failed", "retry every run that ended in failure").conflicts(["mode", "from", "patch"]))
    .option(...SINCE_OPTION)
    .option(
      "--force",
      "even if that undoes a later event, repeats what may have arrived, or removes a file whose copy has gone",
    )
    .option(...WAIT_OPTION)
    .option(...NO_WAIT_OPTION)
    .option(...JSON_OPTION)
    .addHelpText(
      "after",
      examples(
        "retry orders RUN",
        "retry orders RUN --from contact --wait",
        `retry orders RUN --patch '{"email": "zoe@example.com"}'`,
        "retry --failed --since 2d",
      ),
    )
    .action(async (id, run, options) => (await import("../commands/retry.ts")).retry(context, id, run, options));

  remoteCommand(program, "dismiss")
    .description("give up one failed run, or all, without running anything")
    .argument(...ID_ARGUMENT)
    .argument("[run]", "the run, or its newest retry if it has any")
    .option("--failed", "dismiss every run that ended in failure, also those that await a retry")
    .option(...SINCE_OPTION)
    .option("-y, --yes", "with --failed: do not ask")
    .option("--wait", "with --failed: show progress until the end")
    .option(...NO_WAIT_OPTION)
    .option(...JSON_OPTION)
    .addHelpText("after", examples("dismiss orders RUN", "dismiss orders --failed"))
    .action(async (id, run, options) => (await import("../commands/dismiss.ts")).dismiss(context, id, run, options));

  remoteCommand(program, "answer")
    .description("answer the callback that a run waits for")
    .argument(...ID_ARGUMENT)
    .argument("<run>")
    .option("--body <json>", "what the step's output has as body: JSON, @FILE, or @- (default: {})")
    .option("--query <text>", "what it has as query, such as decision=yes")
    .option("--step <id>", "which wait, if the run has several")
    .option("--file <path>", "for which file, if the run has several")
    .option(...WAIT_OPTION)
    .option(...JSON_OPTION)
    .addHelpText(
      "after",
      examples(`answer refunds RUN --body '{"approved": true}'`, "answer refunds RUN --query decision=yes"),
    )
    .action(async (id, run, options) => (await import("../commands/answer.ts")).answer(context, id, run, options));

  remoteCommand(program, "cancel")
    .description("end an unfinished run, or drop a pending retry")
    .argument(...ID_ARGUMENT)
    .argument("<run>")
    .option(...JSON_OPTION)
    .addHelpText("after", examples("cancel orders RUN"))
    .action(async (id, run, options) => (await import("../commands/cancel.ts")).cancel(context, id, run, options));

  remoteCommand(program, "redrive")
    .description("bring dead letters back")
    .option(...JSON_OPTION)
    .addHelpText("after", examples("redrive --stack Mulligan"))
    .action(async (options) => (await import("../commands/redrive.ts")).redrive(context, options));
}
