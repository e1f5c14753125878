import type { OAuth2 } from "../definition/auth.ts";
import { reads } from "../definition/references.ts";
import type { Scope } from "../expressions/scope.ts";
import { render, renderText } from "../expressions/template.ts";
import { digest } from "../values/digest.ts";
import { Failure, orFailure } from "../values/failure.ts";
import { canonicalJson, type JsonObject } from "../values/json.ts";
import type { Masker } from "../values/masker.ts";
import type { Consent } from "./connections.ts";
import type { Client, Grant, TokenEndpoint, TokenSource } from "./tokens.ts";

/** How much is kept of the reason why a login was refused. */
export const MAX_REFUSAL = 500;

/** What a login's templates are filled in with. */
export interface LoginContext {
  scope: Scope;
  masker: Masker;
}

/** A line break at the end of a pasted value is never part of it. */
export async function renderCredential(template: string | undefined, scope: Scope): Promise<string | undefined> {
  return template && (await renderText(template, scope)).trim();
}

/** An OAuth 2 login: by refresh token if it has one, and otherwise by client credentials. */
export async function oauthSource(oauth: OAuth2, endpoint: TokenEndpoint, context: LoginContext): Promise<TokenSource> {
  const { client, params, access } = await termsOf(oauth, endpoint, context);
  const first = await renderCredential(oauth.refreshToken, context.scope);
  if (first) context.masker.add(first);
  return {
    name: { account: first ? accountOf(client.id, first) : access, access, shared: Boolean(first) },
    timeoutMs: endpoint.timeoutMs,
    fetch(rotated) {
      const refreshToken = first && (rotated ?? first);
      if (refreshToken) context.masker.add(refreshToken);
      const fields = refreshToken ? refreshing(refreshToken, params) : { grant_type: "client_credentials", ...params };
      return endpoint.request(fields, client);
    },
    refusalIn(error) {
      // A wrong client secret says nothing about the refresh token.
      const isRefused = error instanceof Failure && error.kind === "rejected" && !/invalid_client/.test(error.message);
      return first && isRefused ? context.masker.text(error.message).slice(0, MAX_REFUSAL) : undefined;
    },
  };
}

/** The `TokenName.account` of a login by refresh token. */
export async function refreshAccountOf({ clientId, refreshToken }: OAuth2, scope: Scope): Promise<string> {
  return accountOf(
    (await renderCredential(clientId, scope)) ?? "",
    (await renderCredential(refreshToken, scope)) ?? "",
  );
}

function accountOf(clientId: string, firstRefreshToken: string): string {
  return digest([clientId, firstRefreshToken], 32);
}

/** The login that a person made for a connection. `redeem` makes it, from the code that the browser brought back. */
export async function consentedSource(
  oauth: OAuth2,
  endpoint: TokenEndpoint,
  { name, consent }: { name: string; consent: Consent | undefined },
  context: LoginContext,
): Promise<TokenSource & { redeem(fields: JsonObject): Promise<Grant> }> {
  const { client, params, access } = await termsOf(oauth, endpoint, context);
  const cure = `Log in with: mulligan connect ${name}`;
  return {
    // With another client or provider the account is another, so no edit sends the refresh token elsewhere.
    name: { account: digest([consent?.id ?? "", client.id, endpoint.url.origin], 32), access, shared: true },
    timeoutMs: endpoint.timeoutMs,
    redeem: (fields) => endpoint.request({ grant_type: "authorization_code", ...fields }, client),
    async fetch(stored) {
      if (!stored) throw new Failure("rejected", `The connection ${name} has no login. ${cure}`);
      context.masker.add(stored);
      if (consent?.lasting) return { accessToken: stored, refreshToken: undefined, lifetimeMs: undefined };
      const grant = await orFailure(() => endpoint.request(refreshing(stored, params), client));
      if (!(grant instanceof Failure)) return grant;
      throw grant.kind === "rejected" ? new Failure(grant.kind, `${grant.message}. ${cure}`, grant.details) : grant;
    },
  };
}

/** What the provider's login page is asked, beside the fields of one visit. A browser is shown no secret. */
export async function authorizationFields({ clientId, params = {} }: OAuth2, scope: Scope): Promise<JsonObject> {
  const open = Object.entries(params).filter(([, template]) => !reads(template, "secrets", "template"));
  const fields = (await render(Object.fromEntries(open), scope)) as JsonObject;
  return { ...fields, response_type: "code", client_id: (await renderCredential(clientId, scope)) ?? "" };
}

async function termsOf(
  oauth: OAuth2,
  endpoint: TokenEndpoint,
  { scope, masker }: LoginContext,
): Promise<{ client: Client; params: JsonObject; access: string }> {
  const id = (await renderCredential(oauth.clientId, scope)) ?? "";
  const secret = await renderCredential(oauth.clientSecret, scope);
  const params = (await render(oauth.params ?? {}, scope)) as JsonObject;
  masker.learn({ secret: secret ?? null, params });
  const access = digest([endpoint.url.href, id, secret ?? "", canonicalJson(params)], 32);
  return { client: { id, secret, asBasic: oauth.clientAuth === "basic" }, params, access };
}

function refreshing(refreshToken: string, params: JsonObject): JsonObject {
  return { grant_type: "refresh_token", ...params, refresh_token: refreshToken };
}
