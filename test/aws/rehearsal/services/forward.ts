import { once } from "node:events";
import http from "node:http";
import { buffer } from "node:stream/consumers";
import { ACCOUNT, REGION } from "../template.ts";
import type { AwsRequest, AwsResponse } from "./service.ts";

/** Not `fetch`, which would tidy the path, and so change an S3 key. */
export async function forward(upstream: string, { method, url, headers, body }: AwsRequest): Promise<AwsResponse> {
  const { "transfer-encoding": _, expect: __, ...kept } = headers;
  const request = http.request(upstream, { method, path: url, headers: { ...kept, "content-length": body.length } });
  const [response] = await once(request.end(body), "response");
  return { status: response.statusCode, headers: response.headers, body: await buffer(response) };
}

/** Calls a stand-in in the JSON protocol. It wants a signature to be there, and does not check it. */
export async function callJson(upstream: string, target: string, input: unknown) {
  const headers = {
    "content-type": "application/x-amz-json-1.0",
    "x-amz-target": target,
    "x-amz-date": "20270101T000000Z",
    authorization: `AWS4-HMAC-SHA256 Credential=${ACCOUNT}/20270101/${REGION}/any/aws4_request, SignedHeaders=host, Signature=0`,
  };
  const { status, body } = await forward(upstream, {
    method: "POST",
    url: "/",
    headers,
    body: Buffer.from(JSON.stringify(input)),
  });
  return { status, output: JSON.parse(body.toString() || "{}") };
}
