import type { IncomingMessage, ServerResponse } from "node:http";
import type { GatewayEvent, GatewayResult } from "../../functions/gateway.ts";
import { MAX_WEBHOOK_BYTES } from "../../shared/triggers/webhook/receive.ts";

export const TOO_LARGE = `The body is over the limit of ${MAX_WEBHOOK_BYTES / 2 ** 20} MiB.`;

/** Null past the limit. The rest is then read and dropped, so that a sender who is still writing gets the answer. */
export function readBody(request: IncomingMessage): Promise<Buffer | null> {
  return new Promise((resolve, reject) => {
    if (Number(request.headers["content-length"]) > MAX_WEBHOOK_BYTES) return resolve(null);
    const chunks: Buffer[] = [];
    let size = 0;
    request.on("data", (chunk: Buffer) => {
      size += chunk.length;
      if (size <= MAX_WEBHOOK_BYTES) return void chunks.push(chunk);
      chunks.length = 0;
      resolve(null);
    });
    request.on("end", () => resolve(Buffer.concat(chunks)));
    request.on("error", reject);
  });
}

/** The request as API Gateway would pass it on. `ownHost` stands in for a missing or malformed Host header. */
export function toGatewayEvent(request: IncomingMessage, body: Buffer, ownHost: string): GatewayEvent {
  const headers: Record<string, string> = { "x-forwarded-proto": "http" };
  for (const [name, value] of Object.entries(request.headers)) headers[name] = String(value);
  const { url = "/", method = "GET" } = request;
  const mark = url.indexOf("?");
  return {
    rawPath: mark < 0 ? url : url.slice(0, mark),
    rawQueryString: mark < 0 ? "" : url.slice(mark + 1),
    headers,
    requestContext: { domainName: /^[\w.:[\]-]+$/.exec(headers.host ?? "")?.[0] ?? ownHost, http: { method } },
    body: body.toString("base64"),
    isBase64Encoded: true,
  };
}

export function sendResult(response: ServerResponse, { statusCode, headers, body }: GatewayResult): void {
  response.writeHead(statusCode, { ...headers, "content-length": Buffer.byteLength(body) }).end(body);
}
