import type { Account } from "./account.ts";
import { rateOf } from "./services/scheduler.ts";
import type { Resource } from "./template.ts";

/** All that invokes a function unasked: the template's queue mappings and rules, and Scheduler's schedules. */
export class EventSources {
  private readonly mappings: Resource[];
  private readonly timers: Resource[];

  constructor(private readonly account: Account) {
    const { template, s3 } = account;
    this.mappings = template.all("AWS::Lambda::EventSourceMapping");
    this.timers = template
      .all("AWS::Events::Rule")
      .filter(({ ScheduleExpression }) => ScheduleExpression)
      .map((rule) => ({ ...rule, nextAt: Date.now() + rateOf(rule.ScheduleExpression) }));
    s3.onCreated = (bucket, object) => this.announce(bucket, object);
  }

  nextAt() {
    const { sqs, scheduler } = this.account;
    return Math.min(sqs.nextVisibleAt(), scheduler.nextTickAt(), ...this.timers.map(({ nextAt }) => nextAt));
  }

  /** Delivers until nothing is due. */
  async settle() {
    for (let isBusy = true; isBusy; ) {
      isBusy = await this.tick();
      for (const mapping of this.mappings) isBusy = (await this.deliver(mapping)) || isBusy;
      isBusy ||= await this.fireTimers();
    }
  }

  private async tick() {
    const { scheduler, iam, lambda, complain } = this.account;
    const targets = scheduler.takeDue();
    for (const { Arn, RoleArn, Input } of targets) {
      const role = RoleArn.split("/").at(-1);
      if (await iam.allows(role, { action: "lambda:InvokeFunction", resource: Arn })) {
        await lambda.invoke(Arn, JSON.parse(Input));
      } else complain(`${role} may not invoke ${Arn}`);
    }
    return targets.length > 0;
  }

  private async fireTimers() {
    const { template, iam, lambda, complain } = this.account;
    const due = this.timers.filter(({ nextAt }) => nextAt <= Date.now());
    for (const rule of due) {
      while (rule.nextAt <= Date.now()) rule.nextAt += rateOf(rule.ScheduleExpression);
      for (const { Arn } of rule.Targets) {
        if (iam.mayInvoke("events.amazonaws.com", template.attributes(rule.id).Arn, Arn)) {
          await lambda.invoke(Arn, { source: "aws.events", "detail-type": "Scheduled Event", detail: {} });
        } else complain(`${rule.id} may not invoke ${Arn}`);
      }
    }
    return due.length > 0;
  }

  /** One round of as many invocations at once as the mapping allows. */
  private async deliver(mapping: Resource) {
    const queue = mapping.EventSourceArn.split(":").at(-1);
    const batches = [];
    while (batches.length < mapping.ScalingConfig.MaximumConcurrency) {
      const messages = await this.account.sqs.receive(queue, mapping.BatchSize);
      if (messages.length === 0) break;
      batches.push(messages);
    }
    await Promise.all(batches.map((messages) => this.handOver(mapping, queue, messages)));
    return batches.length > 0;
  }

  private async handOver({ FunctionName, EventSourceArn, FunctionResponseTypes }: Resource, queue: string, messages) {
    const { sqs, iam, lambda, endpoint, complain } = this.account;
    const { role } = lambda.find(FunctionName);
    for (const action of ["sqs:ReceiveMessage", "sqs:DeleteMessage", "sqs:GetQueueAttributes"]) {
      if (!(await iam.allows(role, { action, resource: EventSourceArn }))) complain(`${role} is denied ${action}`);
    }
    const Records = messages.map(({ MessageId, ReceiptHandle, Body, Attributes }) => ({
      messageId: MessageId,
      receiptHandle: ReceiptHandle,
      body: Body,
      attributes: Attributes,
      eventSource: "aws:sqs",
      eventSourceARN: EventSourceArn,
    }));
    endpoint.calls.push({ role, service: "sqs", operation: "ReceiveMessage" });
    const { result, error } = await lambda.invoke(FunctionName, { Records }, sqs.traces.get(messages[0].MessageId));
    if (error) return;
    const failures = FunctionResponseTypes?.includes("ReportBatchItemFailures") ? result.batchItemFailures : [];
    const done = messages.filter(
      ({ MessageId }) => !failures.some(({ itemIdentifier }) => itemIdentifier === MessageId),
    );
    if (done.length > 0) endpoint.calls.push({ role, service: "sqs", operation: "DeleteMessageBatch" });
    for (const message of done) await sqs.delete(queue, message);
  }

  /** S3 tells EventBridge if the bucket is set up to, and EventBridge tells the queue of each rule that matches. */
  async announce(name: string, object: object) {
    const { template, iam, sqs, complain } = this.account;
    const isOn = template
      .all("Custom::S3BucketNotifications")
      .some(
        ({ BucketName, NotificationConfiguration }) =>
          BucketName === name && NotificationConfiguration.EventBridgeConfiguration,
      );
    const time = new Date(Date.now()).toISOString().replace(/\.\d+/, "");
    const event = { source: "aws.s3", "detail-type": "Object Created", time, detail: { bucket: { name }, object } };
    for (const { id, EventPattern, Targets } of isOn ? template.all("AWS::Events::Rule") : []) {
      for (const { Arn } of EventPattern && matches(EventPattern, event) ? Targets : []) {
        const send = { action: "sqs:SendMessage", resource: Arn };
        if (await iam.admits("events.amazonaws.com", template.attributes(id).Arn, send)) {
          await sqs.send(Arn.split(":").at(-1), JSON.stringify(event));
        } else complain(`${id} may not send to ${Arn}`);
      }
    }
  }
}

function matches(pattern: object, value: unknown) {
  if (Array.isArray(pattern)) return pattern.includes(value);
  return Object.entries(pattern).every(([field, inner]) => matches(inner, value?.[field]));
}
