import { CfnQueryDefinition, type ILogGroup } from "aws-cdk-lib/aws-logs";
import type { Construct } from "constructs";

const NEWEST = "sort @timestamp desc";

/** Saved in Logs Insights, by name. */
export const QUERIES = {
  Problems: [
    'filter level in ["WARN", "ERROR"] and ispresent(event)',
    "fields @timestamp, event, automation, run, step, message",
    NEWEST,
  ],
  "Problems by automation": [
    'filter level in ["WARN", "ERROR"] and ispresent(automation)',
    "stats count(*) as times, latest(message) as latestMessage by automation, event",
    "sort times desc",
  ],
  "One run": ['filter run = "RUN_ID"', "fields @timestamp, event, step, message", "sort @timestamp asc"],
  "Points and stops": [
    'filter event in ["automation.points", "automation.slowed", "automation.stopped", "automation.resumed"]',
    "fields @timestamp, event, automation, points, message",
    NEWEST,
  ],
  "Refused webhooks": ['filter event = "webhook.refused"', "stats count(*) as times by automation, message"],
  Faults: [
    'filter event = "engine.fault" or type like /^platform/ or ispresent(message.errorType)',
    "fields @timestamp, @logStream, @message",
    NEWEST,
  ],
} satisfies Record<string, string[]>;

export function saveQueries(scope: Construct, folder: string, logGroup: ILogGroup): void {
  for (const [name, lines] of Object.entries(QUERIES)) {
    new CfnQueryDefinition(scope, name, {
      name: `${folder}/${name}`,
      queryString: lines.join("\n| "),
      logGroupNames: [logGroup.logGroupName],
    });
  }
}
