import { readFile } from "node:fs/promises";
import type { IncomingMessage, ServerResponse } from "node:http";
import path from "node:path";
import { errorResult, wrongMethodResult } from "../../functions/gateway.ts";
import { sendResult } from "./exchange.ts";

const TYPES: Record<string, string> = {
  html: "text/html; charset=utf-8",
  js: "text/javascript; charset=utf-8",
  css: "text/css; charset=utf-8",
  txt: "text/plain; charset=utf-8",
  svg: "image/svg+xml",
  woff2: "font/woff2",
};

const POLICY = [
  "default-src 'none'",
  ...["script", "style", "font", "img", "connect"].map((kind) => `${kind}-src 'self'`),
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
];

const HEADERS = {
  "content-security-policy": POLICY.join("; "),
  "cross-origin-opener-policy": "same-origin",
  "cross-origin-resource-policy": "same-origin",
  "x-frame-options": "DENY",
  "x-content-type-options": "nosniff",
  "referrer-policy": "same-origin",
  "cache-control": "no-cache",
};

/** The folder is flat, so no name needs a slash or an escape, and none can lead outside. */
const FILE = /^\/(\w[\w.-]*\.\w+)?(?:\?|$)/;

/** Serves the built console. Its files hold no data, so they need no token. */
export function consoleFiles(
  folder: string | undefined,
): (request: IncomingMessage, response: ServerResponse) => Promise<void> {
  return async ({ url = "", method }, response) => {
    const match = FILE.exec(url);
    const name = match?.[1] ?? "index.html";
    const type = TYPES[path.extname(name).slice(1)];
    const content = folder && match && type && (await readFile(path.join(folder, name)).catch(() => null));
    if (!content) return sendResult(response, errorResult(404, "not_found", "There is nothing at this address."));
    if (method !== "GET" && method !== "HEAD") return sendResult(response, wrongMethodResult(["GET", "HEAD"]));
    response.writeHead(200, { ...HEADERS, "content-type": type, "content-length": content.length }).end(content);
  };
}
