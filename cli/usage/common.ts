import { type Command, Option } from "commander";

export const ID_ARGUMENT = ["<id>", "the automation"] as const;
export const JSON_OPTION = ["--json", "print JSON"] as const;
export const VARS_OPTION = ["--vars <file>", "values for vars.NAME, as YAML or JSON"] as const;

export const TARGET_GROUP = "Which server:";

/** Adds a command that talks to a server or a stack. */
export function remoteCommand(parent: Command, name: string): Command {
  const options = [
    new Option("--data <dir>", "a local server's data folder (default: MULLIGAN_DATA, or .mulligan)"),
    new Option("--url <url>", "another server, with MULLIGAN_TOKEN (default: MULLIGAN_URL)"),
    new Option("--stack <name>", "a CloudFormation stack, with your AWS credentials").conflicts(["url", "data"]),
    new Option("--region <region>", "the stack's AWS region"),
    new Option("--profile <name>", "the AWS profile to use"),
  ];
  const command = parent.command(name);
  for (const option of options) command.addOption(option.helpGroup(TARGET_GROUP));
  return command;
}

export function examples(...lines: string[]): string {
  return `\nExamples:\n${lines.map((line) => `  mulligan ${line}`).join("\n")}`;
}
