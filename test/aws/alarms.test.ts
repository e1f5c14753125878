import { expect, test } from "vitest";
import { rehearse } from "./rehearsal/rehearse.ts";
import { arn } from "./rehearsal/template.ts";

test("every metric of ours that an alarm or the dashboard reads is really emitted, and no other", async () => {
  const { aws, stack, remote } = await rehearse({ expectFaults: true });
  remote.on("/down", 503);
  remote.on("/refusing", 401);
  remote.on("/poison", () => {
    aws.lambda.crash("worker");
    return "hang";
  });
  const failing = await stack.apply({
    id: "failing",
    trigger: { type: "webhook", items: "body" },
    steps: [stack.step("down", { retry: { delays: ["1s"] } })],
    notify: { on: ["stopped"], http: { url: remote.url("/refusing") } },
  });
  await failing.send("not JSON");
  await failing.deliver(Array(20).fill({}));
  await aws.advance("1s");
  const request = { url: remote.url("/refusing") };
  await stack.apply({ id: "polling", trigger: { type: "poll", every: "1m", request }, steps: [stack.step("crm")] });
  const poison = await stack.apply({ trigger: { type: "webhook" }, steps: [stack.step("poison")] });
  await poison.deliver();
  for (let sweeps = 0; sweeps < 6; sweeps++) await aws.skip("30m");

  const emitted = aws.lambda.log
    .map((line) => JSON.parse(line))
    .flatMap((entry) =>
      (entry._aws?.CloudWatchMetrics ?? []).flatMap(({ Namespace, Metrics }) =>
        Metrics.filter(({ Name }) => entry[Name] === 1).map(({ Name }) => `${Namespace} ${Name}`),
      ),
    );
  const alarmed = aws.template
    .all("AWS::CloudWatch::Alarm")
    .flatMap((alarm) => alarm.Metrics?.flatMap(({ MetricStat }) => MetricStat?.Metric ?? []) ?? alarm)
    .map(({ Namespace, MetricName }) => `${Namespace} ${MetricName}`);
  const graphed = JSON.parse(aws.template.all("AWS::CloudWatch::Dashboard")[0].DashboardBody)
    .widgets.flatMap(({ properties }) => properties.metrics ?? [])
    .map(([namespace, name]) => `${namespace} ${name}`);
  const read = [...alarmed, ...graphed].filter((metric) => !metric.startsWith("AWS/"));
  expect(new Set(emitted)).toEqual(new Set(read));
});

test("CloudWatch may publish each alarm to its topic", async () => {
  const { aws } = await rehearse();
  const verdicts = aws.template.all("AWS::CloudWatch::Alarm").map(({ id, AlarmActions }) => {
    const publish = { action: "sns:Publish", resource: AlarmActions[0] };
    return aws.iam.admits("cloudwatch.amazonaws.com", arn("cloudwatch", `alarm:${id}`), publish);
  });
  expect(new Set(await Promise.all(verdicts))).toEqual(new Set([true]));
});
