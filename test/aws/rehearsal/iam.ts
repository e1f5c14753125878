import { runSimulation } from "@cloud-copilot/iam-simulate";
import { ACCOUNT, type Template } from "./template.ts";

/** One thing that a call must be allowed. */
export interface Need {
  action: string;
  resource: string;
  context?: Record<string, string>;
}

/** The test's own identity, which may do anything. Every other access key is the logical id of a role. */
export const ADMIN = "admin";

export class Iam {
  private readonly verdicts = new Map<string, Promise<boolean>>();

  constructor(private readonly template: Template) {}

  allows(role: string, need: Need) {
    if (role === ADMIN) return Promise.resolve(true);
    return this.simulate(`arn:aws:iam::${ACCOUNT}:role/${role}`, need, () => ({
      identityPolicies: this.template
        .all("AWS::IAM::Policy")
        .filter(({ Roles }) => Roles.includes(role))
        .map(({ id, PolicyDocument }) => ({ name: id, policy: PolicyDocument })),
      resourcePolicy: this.resourcePolicy(need.resource),
    }));
  }

  /** Whether a queue, a topic or a role lets an AWS service in, on behalf of `sourceArn`. */
  admits(service: string, sourceArn: string, { action, resource }: Need) {
    const context = { "aws:SourceArn": sourceArn, "aws:SourceAccount": ACCOUNT };
    return this.simulate(service, { action, resource, context }, () => ({
      identityPolicies: [],
      resourcePolicy: this.resourcePolicy(resource),
    }));
  }

  /** Whether a function's own policy lets a service invoke it. */
  mayInvoke(service: string, sourceArn: string, functionArn: string) {
    const matches = (pattern: string) =>
      new RegExp(`^${pattern.replaceAll("{proxy+}", "*").replaceAll("*", ".*")}$`).test(sourceArn);
    return this.template
      .all("AWS::Lambda::Permission")
      .some((each) => each.FunctionName === functionArn && each.Principal === service && matches(each.SourceArn));
  }

  private resourcePolicy(resource: string) {
    const { template } = this;
    const named = (name: string) => resource.endsWith(`:${name.split("/").at(-1)}`);
    return (
      template.all("AWS::SQS::QueuePolicy").find(({ Queues }) => Queues.some(named))?.PolicyDocument ??
      template.all("AWS::SNS::TopicPolicy").find(({ Topics }) => Topics.includes(resource))?.PolicyDocument ??
      template.all("AWS::S3::BucketPolicy").find(({ Bucket }) => `${resource}/`.startsWith(`arn:aws:s3:::${Bucket}/`))
        ?.PolicyDocument ??
      template.all("AWS::IAM::Role").find(({ id }) => resource.endsWith(`:role/${id}`))?.AssumeRolePolicyDocument
    );
  }

  private simulate(principal: string, need: Need, policies: () => object) {
    const question = JSON.stringify([principal, need]);
    if (!this.verdicts.has(question)) this.verdicts.set(question, verdict(principal, need, policies()));
    return this.verdicts.get(question);
  }
}

async function verdict(principal: string, { action, resource, context }: Need, policies: object) {
  const contextVariables = { "aws:SecureTransport": "true", ...context };
  const request = { principal, action, resource: { resource, accountId: ACCOUNT }, contextVariables };
  const answer = await runSimulation(
    { request, serviceControlPolicies: [], resourceControlPolicies: [], ...policies },
    {},
  );
  if (answer.resultType === "error") throw new Error(`${action} on ${resource}: ${JSON.stringify(answer.errors)}`);
  return answer.overallResult === "Allowed";
}
