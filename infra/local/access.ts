import { hash, timingSafeEqual } from "node:crypto";
import type { IncomingMessage } from "node:http";
import { errorResult, type GatewayResult } from "../../functions/gateway.ts";

/** Makes the check that guards `/api`. It gives the refusal, or nothing if the request may pass. */
export function accessCheck(
  token: string,
  publicUrl?: string,
): (request: IncomingMessage) => GatewayResult | undefined {
  const expected = hash("sha256", token, "buffer");
  const publicOrigin = publicUrl && new URL(publicUrl).origin;
  return ({ headers: { origin, host, authorization } }) => {
    if (origin !== undefined && ![`http://${host}`, `https://${host}`, publicOrigin].includes(origin)) {
      return errorResult(403, "forbidden", "The API does not answer pages from another origin.");
    }
    const [, given = ""] = /^Bearer +(.+)$/i.exec(authorization ?? "") ?? [];
    // Digests have one length, so the time taken tells nothing about the token.
    if (timingSafeEqual(hash("sha256", given, "buffer"), expected)) return undefined;
    const cause = given ? "The token is wrong." : "The request needs the header `Authorization: Bearer TOKEN`.";
    const refusal = errorResult(
      401,
      "unauthorized",
      `${cause} It is MULLIGAN_TOKEN, or the file \`token\` in the data folder.`,
    );
    refusal.headers["www-authenticate"] = "Bearer";
    return refusal;
  };
}
