import { MINUTE } from "../../../../shared/values/duration.ts";
import type { Iam } from "../iam.ts";
import { arn, type Template } from "../template.ts";
import { type AwsRequest, json, jsonError, jsonRefusal, type Service } from "./service.ts";

const OPERATIONS = { POST: "CreateSchedule", PUT: "UpdateSchedule", DELETE: "DeleteSchedule" };
const UNITS = { minute: MINUTE, hour: 60 * MINUTE, day: 1440 * MINUTE };

export function rateOf(expression: string) {
  const [, count, unit] = /^rate\(([1-9]\d*) (minute|hour|day)s?\)$/.exec(expression) ?? [];
  return Number(count) * UNITS[unit];
}

/** EventBridge Scheduler's recurring schedules, as strict as its reference is. */
export class Scheduler implements Service {
  readonly refusal = jsonRefusal;
  /** By name. Each is the input of its last creation or update, and its `nextAt`. */
  readonly schedules = new Map();
  /** So many of the coming calls meet a concurrent change. */
  conflicts = 0;
  /** How late a tick is. On AWS it is anything below a minute. */
  lateness = (_scheduledAt: number) => 0;
  private readonly groups: string[];

  constructor(
    template: Template,
    private readonly iam: Iam,
  ) {
    this.groups = template.all("AWS::Scheduler::ScheduleGroup").map(({ Name }) => Name);
  }

  read({ method, url, body }: AwsRequest) {
    const { pathname, searchParams } = new URL(url, "http://127.0.0.1");
    const Name = decodeURIComponent(pathname.replace("/schedules/", ""));
    const input = {
      GroupName: searchParams.get("groupName") ?? "default",
      ...JSON.parse(body.toString() || "{}"),
      Name,
    };
    const name = OPERATIONS[method];
    const needs = [{ action: `scheduler:${name}`, resource: arn("scheduler", `schedule/${input.GroupName}/${Name}`) }];
    const context = { "iam:PassedToService": "scheduler.amazonaws.com" };
    if (input.Target) needs.push({ action: "iam:PassRole", resource: input.Target.RoleArn, context });
    return { name, needs, perform: () => this.change(name, input) };
  }

  nextTickAt() {
    return Math.min(...[...this.schedules.values()].map(({ nextAt }) => nextAt + this.lateness(nextAt)));
  }

  /** The targets of the schedules that are due. Ticks that were passed over are gone. */
  takeDue() {
    const due = [...this.schedules.values()].filter(({ nextAt }) => nextAt + this.lateness(nextAt) <= Date.now());
    for (const schedule of due) {
      while (schedule.nextAt <= Date.now()) schedule.nextAt += rateOf(schedule.ScheduleExpression);
    }
    return due.map(({ Target }) => Target);
  }

  private async change(operation: string, input) {
    const problem = input.Target && (await this.problemWith(input));
    if (problem) return jsonError("ValidationException", problem);
    const exists = this.schedules.has(input.Name);
    if (this.conflicts > 0 || (exists && operation === "CreateSchedule")) {
      this.conflicts = Math.max(0, this.conflicts - 1);
      return jsonError("ConflictException", "It exists, or is being changed.", 409);
    }
    if (!this.groups.includes(input.GroupName) || (!exists && operation !== "CreateSchedule")) {
      return jsonError("ResourceNotFoundException", "There is no such schedule or group.", 404);
    }
    if (operation === "DeleteSchedule") this.schedules.delete(input.Name);
    else {
      const nextAt =
        input.State === "DISABLED" ? Number.POSITIVE_INFINITY : (input.StartDate ?? 0) * 1000 || Date.now();
      this.schedules.set(input.Name, { ...input, nextAt });
    }
    return json({ ScheduleArn: arn("scheduler", `schedule/${input.GroupName}/${input.Name}`) });
  }

  private async problemWith({ Name, GroupName, ScheduleExpression, StartDate, FlexibleTimeWindow, Target }) {
    const { MaximumRetryAttempts = 0, MaximumEventAgeInSeconds = 60 } = Target.RetryPolicy ?? {};
    const group = arn("scheduler", `schedule-group/${GroupName}`);
    const assume = { action: "sts:AssumeRole", resource: Target.RoleArn };
    if (!/^[\w.-]{1,64}$/.test(Name)) return `The name ${Name} is not allowed.`;
    if (!rateOf(ScheduleExpression)) return `Invalid schedule expression ${ScheduleExpression}.`;
    if (StartDate * 1000 < Date.now() - 5 * MINUTE) return "The StartDate cannot be earlier than 5 minutes ago.";
    if (!FlexibleTimeWindow?.Mode) return "FlexibleTimeWindow is required.";
    if (MaximumRetryAttempts > 185 || MaximumEventAgeInSeconds < 60) return "The retry policy is out of range.";
    if (!(await this.iam.admits("scheduler.amazonaws.com", group, assume))) return "Scheduler may not assume the role.";
  }
}
