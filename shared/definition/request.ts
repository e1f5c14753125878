import * as z from "zod";
import { MINUTE } from "../values/duration.ts";
import { isJsonObject } from "../values/json.ts";
import { auth } from "./auth.ts";
import {
  condition,
  connectionName,
  duration,
  errorKind,
  headerName,
  MESSAGE,
  oneOf,
  scalarTemplate,
  template,
  templated,
  templatedFields,
} from "./fields.ts";

const BODIES = ["json", "form", "text", "file", "multipart"] as const;

const filePart = z.strictObject({
  file: z.literal(true).describe("This part is the item's file."),
  filename: template().optional().describe("Its name. Default: the file's own."),
  contentType: template().optional().describe("Its media type."),
});

export const errorRule = z.strictObject({
  if: condition(MESSAGE).describe("When the answer is an error."),
  kind: errorKind.default("rejected").describe("The kind of error, which decides on retries and penalty points."),
  message: template(MESSAGE).optional().describe("What the run log says."),
});

const host = z
  .string()
  .regex(
    /^((\*\.)?[^\s/\\:*@?#%[\]{}]+|\[[\da-fA-F:.]+\])(:[1-9]\d{0,4})?$/,
    "must be a host with no scheme or path, such as api.example.com, *.example.com or 127.0.0.1:8080",
  );

export const bodyFormat = z.enum(["json", "jsonl", "xml", "feed", "csv", "xlsx", "text", "binary"]);

export const request = z
  .strictObject({
    connection: connectionName.optional().describe("The connection that gives the address and the login."),
    url: template()
      .min(1)
      .optional()
      .describe("An http or https URL, or a path below the connection's. Values put into it are percent-encoded."),
    hosts: z
      .array(host)
      .optional()
      .describe("The hosts that data may choose, also if they are private or the request holds a secret."),
    method: z
      .enum(["GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS"])
      .optional()
      .describe("Default: GET, or POST with a body."),
    headers: z.record(headerName, scalarTemplate).optional().describe("Request headers."),
    query: z.union([templatedFields, template()]).optional().describe("Query parameters. A list repeats its name."),
    json: templated.optional().describe("A JSON body."),
    form: z.union([templatedFields, template()]).optional().describe("A URL-encoded form body."),
    text: template().optional().describe("A text body."),
    file: z.literal(true).optional().describe("The body is the item's file."),
    multipart: z
      .record(z.string(), z.union([scalarTemplate, z.array(scalarTemplate), filePart]))
      .optional()
      .describe("A multipart form body: each field is text or the item's file. A list repeats its name."),
    timeout: duration(1, 5 * MINUTE)
      .prefault("30s")
      .describe("How long a complete answer may take."),
    auth: auth.optional().describe("How to log in."),
    format: bodyFormat.optional().describe("How to read the answer. Default: by its content type and its start."),
    accept: z.array(z.int().min(100).max(599)).default([]).describe("Statuses that are a success, beside 2xx."),
    errors: z.array(errorRule).default([]).describe("Rules that turn an answer into an error. The first match counts."),
  })
  .superRefine(oneOf(BODIES, { required: false }))
  .refine(({ url, connection }) => (url ?? connection) !== undefined, {
    path: ["url"],
    error: "is required, unless there is a connection",
    // Told together with the other mistakes, as any missing field is.
    when: ({ value }) => isJsonObject(value),
  })
  .transform((fields) => ({
    ...fields,
    url: fields.url ?? "",
    method: fields.method ?? (BODIES.some((body) => fields[body] !== undefined) ? "POST" : "GET"),
  }));

export type HttpRequest = z.output<typeof request>;
