import { CloudFormationClient, DescribeStacksCommand } from "@aws-sdk/client-cloudformation";
import { SignatureV4 } from "@smithy/signature-v4";
import { API_OUTPUT } from "../../infra/aws/api-output.ts";
import { Problem } from "../problem.ts";
import type { Target, TargetOptions } from "./target.ts";

/** Finds the API in the stack's outputs. Credentials and region are found as the AWS CLI finds them. */
export async function stackTarget(name: string, { region, profile }: TargetOptions): Promise<Target> {
  const client = new CloudFormationClient({
    region,
    profile,
    requestHandler: { connectionTimeout: 10_000, requestTimeout: 30_000, throwOnRequestTimeout: true },
  });
  const url = await apiUrl(client, name).finally(() => client.destroy());
  const { credentials, sha256 } = client.config;
  const signer = new SignatureV4({ service: "execute-api", region: client.config.region, credentials, sha256 });
  return {
    url: url.replace(/\/+$/, ""),
    accessAdvice: "Your AWS identity needs execute-api:Invoke on the stack's API.",
    async headersFor({ method, url: { protocol, host, hostname, pathname, searchParams }, body }) {
      const query = Object.fromEntries([...searchParams.keys()].map((key) => [key, searchParams.getAll(key)]));
      const signed = await signer.sign({ method, protocol, hostname, path: pathname, query, headers: { host }, body });
      return signed.headers;
    },
  };
}

async function apiUrl(client: CloudFormationClient, name: string): Promise<string> {
  const { Stacks } = await client.send(new DescribeStacksCommand({ StackName: name })).catch((error: Error) => {
    throw new Problem(
      `The stack ${name} cannot be read: ${error.message}`,
      "Check its name, your AWS credentials, --region and --profile.",
    );
  });
  const urls = (Stacks?.[0]?.Outputs ?? []).filter(({ Description }) => Description === API_OUTPUT);
  const url = urls[0]?.OutputValue;
  if (!url)
    throw new Problem(
      `The stack ${name} has no output with Mulligan's address.`,
      "Is it a Mulligan stack, and has its deployment finished?",
    );
  if (urls.length > 1) {
    throw new Problem(
      `The stack ${name} has several APIs: ${urls.map(({ OutputKey }) => OutputKey).join(", ")}.`,
      "Give each Mulligan a stack of its own.",
    );
  }
  return url;
}
