import { randomUUID } from "node:crypto";
import * as z from "zod";
import type { GoogleLogin, JwtLogin } from "../definition/auth.ts";
import { jwt } from "../expressions/added/signing.ts";
import { render, renderText } from "../expressions/template.ts";
import { digest } from "../values/digest.ts";
import { MINUTE, SECOND } from "../values/duration.ts";
import { Failure, orFailure } from "../values/failure.ts";
import { canonicalJson, type JsonObject, parseJson } from "../values/json.ts";
import { type LoginContext, renderCredential } from "./oauth.ts";
import type { TokenEndpoint, TokenSource } from "./tokens.ts";

/** Salesforce takes none that lasts longer. */
const LIFETIME = 3 * MINUTE;

/** What is signed to get a token, by RFC 7523. */
export interface Assertion {
  key: string;
  keyId?: string;
  claims: JsonObject;
}

const serviceAccount = z.object({
  client_email: z.string(),
  private_key: z.string(),
  private_key_id: z.string().optional(),
  token_uri: z.string().default("https://oauth2.googleapis.com/token"),
});

export async function jwtAssertion({ key, claims }: JwtLogin, { scope }: LoginContext): Promise<Assertion> {
  return { key: await renderText(key, scope), claims: (await render(claims, scope)) as JsonObject };
}

export async function googleAssertion(
  { key, scopes, subject }: GoogleLogin,
  { scope }: LoginContext,
): Promise<Assertion & { tokenUrl: string }> {
  const file = await renderText(key, scope);
  const { data: account } = serviceAccount.safeParse(await orFailure(async () => parseJson(file.trim())));
  if (!account) {
    throw new Failure("invalid", "The key must be a service account's whole JSON file, as Google gives it out");
  }
  const sub = await renderCredential(subject, scope);
  const claims = { iss: account.client_email, scope: await renderText(scopes.join(" "), scope), ...(sub && { sub }) };
  return { tokenUrl: account.token_uri, key: account.private_key, keyId: account.private_key_id, claims };
}

export function assertionSource(
  { key, keyId, claims }: Assertion,
  endpoint: TokenEndpoint,
  { masker, clock }: LoginContext & { clock: { now(): number } },
): TokenSource {
  masker.add(key);
  // These differ from call to call if they are written out, and the token serves all the same.
  const { iat: _iat, exp: _exp, nbf: _nbf, jti: _jti, ...lasting } = claims;
  const access = digest([endpoint.url.href, key, canonicalJson(lasting)], 32);
  return {
    name: { account: access, access, shared: false },
    timeoutMs: endpoint.timeoutMs,
    async fetch() {
      const iat = Math.floor(clock.now() / SECOND);
      const defaults = { aud: endpoint.url.href, iat, exp: iat + LIFETIME / SECOND, jti: randomUUID() };
      const assertion = signed({ ...defaults, ...claims }, key, keyId);
      masker.add(assertion);
      return endpoint.request({ grant_type: "urn:ietf:params:oauth:grant-type:jwt-bearer", assertion });
    },
  };
}

function signed(claims: JsonObject, key: string, keyId: string | undefined): string {
  try {
    return jwt(claims, key, "RS256", keyId ? { kid: keyId } : {});
  } catch (error) {
    const cause = (error as Error).message.replace(" of $jwt", "");
    throw new Failure("invalid", `The login cannot sign with its RSA private key: ${cause}`);
  }
}
