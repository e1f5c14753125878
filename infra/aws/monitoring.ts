import { Stack } from "aws-cdk-lib";
import { AlarmStatusWidget, Dashboard, GraphWidget, type IMetric, LogQueryWidget } from "aws-cdk-lib/aws-cloudwatch";
import { PolicyStatement, ServicePrincipal } from "aws-cdk-lib/aws-iam";
import type { ILogGroup } from "aws-cdk-lib/aws-logs";
import { type ITopic, Subscription, SubscriptionProtocol, Topic } from "aws-cdk-lib/aws-sns";
import { Construct } from "constructs";
import type { CountedEvent } from "../../shared/adapters/aws/telemetry.ts";
import { addAlarms, eventMetric, type Watched } from "./alarms.ts";
import type { MulliganProps } from "./props.ts";
import { QUERIES, saveQueries } from "./queries.ts";

export interface MonitoringProps extends Watched, Pick<MulliganProps, "alarmTopic" | "alarmEmail"> {
  logGroup: ILogGroup;
}

export class Monitoring extends Construct {
  readonly topic: ITopic;
  readonly dashboard: Dashboard;

  constructor(scope: Construct, id: string, props: MonitoringProps) {
    super(scope, id);
    const { alarmEmail, logGroup, steps, httpApi, functions, worker } = props;
    this.topic = props.alarmTopic ?? this.addTopic();
    if (alarmEmail) {
      new Subscription(this, "Email", {
        topic: this.topic,
        protocol: SubscriptionProtocol.EMAIL,
        endpoint: alarmEmail,
      });
    }
    const alarms = addAlarms(this, props, this.topic);
    saveQueries(this, props.metricNamespace, logGroup);

    const counts = (...events: CountedEvent[]): IMetric[] => events.map((event) => eventMetric(props, event));
    const graph = (title: string, left: IMetric[], right?: IMetric[]): GraphWidget =>
      new GraphWidget({ title, left, right, width: 8 });
    this.dashboard = new Dashboard(this, "Dashboard", {
      widgets: [
        [new AlarmStatusWidget({ title: "Alarms", alarms, width: 24, height: 4 })],
        [
          graph("Runs", counts("run.finished", "step.waiting", "run.gave_up")),
          graph("Automations", counts("automation.slowed", "automation.stopped", "trigger.failing")),
          graph("Requests", [
            httpApi.metricCount({ statistic: "Sum" }),
            httpApi.metricServerError(),
            ...counts("webhook.refused"),
          ]),
        ],
        [
          graph(
            "Queue",
            [steps.queue.metricApproximateNumberOfMessagesVisible()],
            [steps.queue.metricApproximateAgeOfOldestMessage()],
          ),
          graph(
            "Workers",
            [worker.metric("ConcurrentExecutions", { statistic: "Maximum" })],
            [worker.metricDuration()],
          ),
          graph(
            "Errors and throttles",
            functions.flatMap((each) => [each.metricErrors(), each.metricThrottles()]),
          ),
        ],
        [
          new LogQueryWidget({
            title: "Problems by automation",
            logGroupNames: [logGroup.logGroupName],
            queryLines: QUERIES["Problems by automation"],
            width: 24,
          }),
        ],
      ],
    });
  }

  private addTopic(): Topic {
    const topic = new Topic(this, "Topic", { enforceSSL: true });
    // Enforcing TLS replaces the default policy, which is what would have let alarms publish.
    topic.addToResourcePolicy(
      new PolicyStatement({
        principals: [new ServicePrincipal("cloudwatch.amazonaws.com")],
        actions: ["sns:Publish"],
        resources: [topic.topicArn],
        conditions: { StringEquals: { "aws:SourceAccount": Stack.of(this).account } },
      }),
    );
    return topic;
  }
}
