import type { IncomingHttpHeaders } from "node:http";
import type { Need } from "../iam.ts";

export interface AwsRequest {
  method: string;
  /** The path and the query, as they were sent. */
  url: string;
  headers: IncomingHttpHeaders;
  body: Buffer;
}

export interface AwsResponse {
  status: number;
  headers: Record<string, string>;
  body: string | Buffer;
}

/** What a call would be billed, besides being a request. */
export interface Usage {
  readUnits?: number;
  writeUnits?: number;
  /** Of `writeUnits`. */
  indexWriteUnits?: number;
  itemBytes?: number;
}

export interface Operation {
  name: string;
  needs: Need[];
  /** With `partly`, a batch call leaves some of its entries undone. */
  perform(options: { partly: boolean }): Promise<AwsResponse & { usage?: Usage }>;
}

export interface Service {
  read(request: AwsRequest): Operation;
  /** In the service's own protocol. */
  refusal(reason: "denied" | "throttled"): AwsResponse;
}

export function json(body: unknown, status = 200): AwsResponse {
  return { status, headers: { "content-type": "application/x-amz-json-1.0" }, body: JSON.stringify(body) };
}

export function jsonError(type: string, message: string, status = 400): AwsResponse {
  const response = json({ __type: type, message }, status);
  return { ...response, headers: { ...response.headers, "x-amzn-errortype": type } };
}

export function jsonRefusal(reason: "denied" | "throttled") {
  return reason === "denied"
    ? jsonError("AccessDeniedException", "The role is not authorized to perform this.")
    : jsonError("ThrottlingException", "Rate exceeded");
}

/** The operation and input of a call in the JSON protocol. */
export function readJsonCall({ headers, body }: AwsRequest) {
  return { name: String(headers["x-amz-target"]).split(".")[1], input: JSON.parse(body.toString()) };
}
