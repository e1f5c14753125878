import { createHmac, hash } from "node:crypto";
import type { IncomingMessage } from "node:http";

const AUTHORIZATION = /^AWS4-HMAC-SHA256 Credential=[^/]+\/(\S+), ?SignedHeaders=(\S+), ?Signature=(\w+)$/;

/** Signature Version 4 from its specification, so that a signer is not checked by its own library. */
export function isSigned({ method, url, headers }: IncomingMessage, body: Buffer, secret: string) {
  const [, scope, signed, signature] = AUTHORIZATION.exec(headers.authorization ?? "") ?? [];
  if (!scope?.endsWith("/us-east-1/execute-api/aws4_request") || !signed.split(";").includes("host")) return false;
  const [path, query = ""] = url.split("?");
  const pairs = query
    .split("&")
    .filter(Boolean)
    .map((pair) => [...pair.split("="), ""].slice(0, 2).map((part) => encode(decodeURIComponent(part))))
    .sort((a, b) => (a.join("\0") < b.join("\0") ? -1 : 1));
  const request = [
    method,
    path.split("/").map(encode).join("/"),
    pairs.map((pair) => pair.join("=")).join("&"),
    ...signed.split(";").map((name) => `${name}:${headers[name]}`),
    "",
    signed,
    hash("sha256", body),
  ].join("\n");
  const text = ["AWS4-HMAC-SHA256", headers["x-amz-date"], scope, hash("sha256", request)].join("\n");
  const hmac = (key: Buffer, part: string) => createHmac("sha256", key).update(part).digest();
  return [...scope.split("/"), text].reduce(hmac, Buffer.from(`AWS4${secret}`)).toString("hex") === signature;
}

function encode(text: string) {
  return encodeURIComponent(text).replace(/[!'()*]/g, (odd) => `%${odd.charCodeAt(0).toString(16).toUpperCase()}`);
}
