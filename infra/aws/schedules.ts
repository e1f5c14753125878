import { RemovalPolicy, Stack } from "aws-cdk-lib";
import { PolicyStatement, Role, ServicePrincipal } from "aws-cdk-lib/aws-iam";
import { ScheduleGroup } from "aws-cdk-lib/aws-scheduler";
import { Construct } from "constructs";
import type { ScheduleTarget } from "../../shared/adapters/aws/scheduler.ts";

/** Where the functions keep one schedule for each automation that fires by `every`. */
export class Schedules extends Construct {
  readonly target: ScheduleTarget;

  constructor(scope: Construct, id: string, functionArn: string) {
    super(scope, id);
    const group = new ScheduleGroup(this, "Group", { removalPolicy: RemovalPolicy.DESTROY });
    const role = new Role(this, "Role", {
      assumedBy: new ServicePrincipal("scheduler.amazonaws.com", {
        conditions: {
          StringEquals: { "aws:SourceAccount": Stack.of(this).account, "aws:SourceArn": group.scheduleGroupArn },
        },
      }),
    });
    role.addToPolicy(new PolicyStatement({ actions: ["lambda:InvokeFunction"], resources: [functionArn] }));
    this.target = { group: group.scheduleGroupName, functionArn, roleArn: role.roleArn };
  }
}
