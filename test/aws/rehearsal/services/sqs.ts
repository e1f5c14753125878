import { ACCOUNT, arn, type Resource, type Template } from "../template.ts";
import { callJson } from "./forward.ts";
import { type AwsRequest, json, jsonError, jsonRefusal, readJsonCall, type Service } from "./service.ts";

const GROUP_ID = /^[!-~]{1,128}$/;

/** fauxqs, with what it lacks: limits on a batch, and message move tasks. Queues go by their logical ids. */
export class Sqs implements Service {
  readonly refusal = jsonRefusal;
  /** The `DelaySeconds` of every message that was sent. */
  readonly delays: number[] = [];
  /** Lambda's count of the invocations that led to a message, by its id. */
  readonly traces = new Map<string, string>();
  /** What becomes of the messages that are sent from now on. */
  delivery: "once" | "twice" | "never" = "once";
  /** Whether a move task stays running. */
  movesSlowly = false;
  private readonly moving = new Set<string>();
  private readonly queues: Resource[];
  private readonly urls = new Map<string, string>();
  /** When each message that has not been deleted may be received. */
  private readonly visibleAt = new Map<string, number>();

  constructor(
    private readonly upstream: string,
    template: Template,
  ) {
    this.queues = template.all("AWS::SQS::Queue");
  }

  async create() {
    for (const { id, VisibilityTimeout = 30, MessageRetentionPeriod, RedrivePolicy } of this.queues) {
      const Attributes = {
        VisibilityTimeout: String(VisibilityTimeout),
        MessageRetentionPeriod: String(MessageRetentionPeriod),
        // fauxqs knows one account.
        RedrivePolicy: JSON.stringify(RedrivePolicy)?.replace(ACCOUNT, "000000000000"),
      };
      this.urls.set(id, (await this.call("CreateQueue", id, { QueueName: id, Attributes })).QueueUrl);
    }
  }

  read(request: AwsRequest) {
    const { name, input } = readJsonCall(request);
    const queue = (input.QueueUrl ?? input.SourceArn).split(/[/:]/).at(-1);
    const on = (id: string, ...actions: string[]) =>
      actions.map((action) => ({ action: `sqs:${action}`, resource: arn("sqs", id) }));
    const trace = request.headers["x-amzn-trace-id"];
    switch (name) {
      case "SendMessageBatch":
        return {
          name,
          needs: on(queue, "SendMessage"),
          perform: ({ partly }) => this.sendBatch(queue, input.Entries, partly, trace),
        };
      case "ListMessageMoveTasks": {
        const Results = this.moving.has(queue) ? [{ Status: "RUNNING" }] : [];
        return { name, needs: on(queue, name, "GetQueueAttributes"), perform: async () => json({ Results }) };
      }
      case "StartMessageMoveTask": {
        const source = this.queues.find((each) => each.RedrivePolicy?.deadLetterTargetArn === input.SourceArn).id;
        const needs = [
          ...on(queue, name, "ReceiveMessage", "DeleteMessage", "GetQueueAttributes"),
          ...on(source, "SendMessage"),
        ];
        return { name, needs, perform: () => this.move(queue, source) };
      }
      default:
        return { name, needs: on(queue, name), perform: async () => json(await this.call(name, queue, input)) };
    }
  }

  async send(queue: string, MessageBody: string) {
    await this.enqueue(queue, [{ Id: "0", MessageBody }]);
  }

  async receive(queue: string, MaxNumberOfMessages: number) {
    const input = { MaxNumberOfMessages, MessageSystemAttributeNames: ["All"] };
    const { Messages = [] } = await this.call("ReceiveMessage", queue, input);
    const { VisibilityTimeout = 30 } = this.queues.find(({ id }) => id === queue);
    for (const { MessageId } of Messages) this.visibleAt.set(MessageId, Date.now() + VisibilityTimeout * 1000);
    return Messages;
  }

  async delete(queue: string, { MessageId, ReceiptHandle }) {
    await this.call("DeleteMessage", queue, { ReceiptHandle });
    this.visibleAt.delete(MessageId);
  }

  nextVisibleAt() {
    return Math.min(...[...this.visibleAt.values()].filter((time) => time > Date.now()));
  }

  async deadLetters() {
    let count = 0;
    for (const { id } of this.queues.filter(({ RedrivePolicy }) => !RedrivePolicy)) {
      const { Attributes } = await this.call("GetQueueAttributes", id, { AttributeNames: ["All"] });
      count += Number(Attributes.ApproximateNumberOfMessages);
    }
    return count;
  }

  private async sendBatch(queue: string, entries, partly: boolean, trace?: string) {
    if (entries.length === 0 || entries.length > 10) return jsonError("TooManyEntriesInBatchRequest", "1 to 10");
    for (const { DelaySeconds = 0, MessageGroupId = "-" } of entries) {
      if (!Number.isInteger(DelaySeconds) || DelaySeconds < 0 || DelaySeconds > 900 || !GROUP_ID.test(MessageGroupId)) {
        return jsonError("InvalidParameterValue", `DelaySeconds ${DelaySeconds} or MessageGroupId ${MessageGroupId}`);
      }
    }
    const undone = partly ? entries.splice(Math.floor(entries.length / 2)) : [];
    this.delays.push(...entries.map(({ DelaySeconds = 0 }) => DelaySeconds));
    let output = { Successful: [], Failed: [] };
    for (let copies = { never: 0, once: 1, twice: 2 }[this.delivery]; copies > 0 && entries.length > 0; copies--) {
      output = await this.enqueue(queue, entries);
      for (const { MessageId } of output.Successful) this.traces.set(MessageId, trace);
    }
    const failed = undone.map(({ Id }) => ({ Id, SenderFault: false, Code: "InternalError" }));
    return json({ ...output, Failed: [...(output.Failed ?? []), ...failed] });
  }

  private async enqueue(queue: string, Entries) {
    const output = await this.call("SendMessageBatch", queue, { Entries });
    for (const { Id, MessageId } of output.Successful) {
      const { DelaySeconds = 0 } = Entries.find((entry) => entry.Id === Id);
      this.visibleAt.set(MessageId, Date.now() + DelaySeconds * 1000);
    }
    return output;
  }

  private async move(from: string, to: string) {
    if (this.moving.has(from)) return jsonError("UnsupportedOperation", "There is already a task running.");
    if (this.movesSlowly) this.moving.add(from);
    while (!this.movesSlowly) {
      const [message] = await this.receive(from, 1);
      if (!message) break;
      await this.send(to, message.Body);
      await this.delete(from, message);
    }
    return json({ TaskHandle: from });
  }

  private async call(name: string, queue: string, input: object) {
    const { status, output } = await callJson(this.upstream, `AmazonSQS.${name}`, {
      ...input,
      QueueUrl: this.urls.get(queue),
    });
    if (status !== 200) throw new Error(`${name}: ${JSON.stringify(output)}`);
    return output;
  }
}
