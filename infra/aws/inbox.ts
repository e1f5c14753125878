import { Duration } from "aws-cdk-lib";
import type { IFunction } from "aws-cdk-lib/aws-lambda";
import { SqsEventSource } from "aws-cdk-lib/aws-lambda-event-sources";
import { Queue, QueueEncryption } from "aws-cdk-lib/aws-sqs";
import { Construct } from "constructs";

/** A function's queue, with its dead letters. */
export class Inbox extends Construct {
  readonly queue: Queue;
  readonly deadLetters: Queue;

  constructor(scope: Construct, id: string, functionTimeout: Duration) {
    super(scope, id);
    const secure = { encryption: QueueEncryption.SQS_MANAGED, enforceSSL: true };
    // A dead letter's age counts from its first send, so its queue must keep it for longer than the source does.
    this.deadLetters = new Queue(this, "DeadLetters", { ...secure, retentionPeriod: Duration.days(14) });
    this.queue = new Queue(this, "Queue", {
      ...secure,
      retentionPeriod: Duration.days(7),
      // Room for Lambda to try again when it is throttled.
      visibilityTimeout: Duration.seconds(6 * functionTimeout.toSeconds()),
      deadLetterQueue: { queue: this.deadLetters, maxReceiveCount: 5 },
    });
  }

  /** The cap is on the mapping, since a small account cannot reserve concurrency. */
  deliverTo(target: IFunction, options: { batchSize: number; maxConcurrency: number }): void {
    // Without `reportBatchItemFailures` Lambda deletes the messages that the function names as failed.
    target.addEventSource(new SqsEventSource(this.queue, { ...options, reportBatchItemFailures: true }));
  }
}
