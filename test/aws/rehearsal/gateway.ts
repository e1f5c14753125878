import type { IncomingMessage, ServerResponse } from "node:http";
import { buffer } from "node:stream/consumers";
import { SECRET_KEY, signerOf } from "./endpoint.ts";
import type { Iam } from "./iam.ts";
import type { Lambda } from "./lambda.ts";
import { isSigned } from "./signature.ts";
import { arn, type Template } from "./template.ts";

/** Lambda's limit on a synchronous request, and on its answer. */
const MAX_PAYLOAD_BYTES = 6 * 1024 * 1024;

/** API Gateway's HTTP API, with the template's routes. */
export class Gateway {
  constructor(
    private readonly template: Template,
    private readonly iam: Iam,
    private readonly lambda: Lambda,
  ) {}

  async serve(request: IncomingMessage, response: ServerResponse) {
    const { statusCode, headers, body } = await this.answer(request, await buffer(request));
    response.writeHead(statusCode, headers).end(body);
  }

  private async answer(request: IncomingMessage, body: Buffer) {
    const [path] = request.url.split("?");
    const route = this.template.all("AWS::ApiGatewayV2::Route").find(({ RouteKey }) => {
      const pattern = RouteKey.replace("ANY", "\\w+").replace("{proxy+}", ".+");
      return new RegExp(`^${pattern}$`).test(`${request.method} ${path}`);
    });
    if (!route) return refusal(404, "Not Found");
    const resource = arn("execute-api", `${route.ApiId}/$default/${request.method}${path}`);
    if (route.AuthorizationType === "AWS_IAM") {
      const invoke = { action: "execute-api:Invoke", resource };
      const isAllowed = isSigned(request, body, SECRET_KEY) && (await this.iam.allows(signerOf(request).role, invoke));
      if (!isAllowed) return refusal(403, "Forbidden");
    }
    const { IntegrationUri, PayloadFormatVersion } = this.template
      .all("AWS::ApiGatewayV2::Integration")
      .find(({ id }) => route.Target === `integrations/${id}`);
    if (PayloadFormatVersion !== "2.0" || !this.iam.mayInvoke("apigateway.amazonaws.com", resource, IntegrationUri)) {
      return refusal(500, "Internal Server Error");
    }
    const event = toEvent(request, body, route.RouteKey);
    if (sizeOf(event) > MAX_PAYLOAD_BYTES) return refusal(413, "Request Entity Too Large");
    const { result } = await this.lambda.invoke(IntegrationUri, event);
    return result && sizeOf(result) <= MAX_PAYLOAD_BYTES ? result : refusal(500, "Internal Server Error");
  }
}

function toEvent({ method, url, headers: { cookie, ...headers } }: IncomingMessage, body: Buffer, routeKey: string) {
  const [rawPath, rawQueryString = ""] = url.split("?");
  const isBase64Encoded = body.length > 0 && !/^text\/|^application\/(json|xml)/.test(headers["content-type"] ?? "");
  return {
    version: "2.0",
    routeKey,
    rawPath,
    rawQueryString,
    cookies: cookie?.split("; "),
    headers: {
      ...headers,
      "x-amzn-trace-id": "Root=1-6b3a1f0c-5d2e8a7b4c9f013e6a2d7b58",
      "x-forwarded-for": "203.0.113.57",
      "x-forwarded-port": "443",
      "x-forwarded-proto": "http",
    },
    requestContext: { domainName: headers.host, stage: "$default", http: { method, path: rawPath } },
    body: body.length > 0 ? body.toString(isBase64Encoded ? "base64" : "utf8") : undefined,
    isBase64Encoded,
  };
}

function sizeOf(payload: object) {
  return Buffer.byteLength(JSON.stringify(payload));
}

function refusal(statusCode: number, message: string) {
  return { statusCode, headers: { "content-type": "application/json" }, body: JSON.stringify({ message }) };
}
