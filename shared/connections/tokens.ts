import type { JsonObject } from "../values/json.ts";

/** What a token endpoint handed out. */
export interface Grant {
  accessToken: string;
  /** Unknown if the endpoint does not say. The token then serves until it is refused. */
  lifetimeMs: number | undefined;
  /** Replaces the refresh token that was used. */
  refreshToken: string | undefined;
}

/** Who asks for a token. */
export interface Client {
  id: string;
  secret: string | undefined;
  /** Whether the two go in a header, and not in the form. */
  asBasic: boolean;
}

/** A login's token URL. */
export interface TokenEndpoint {
  url: URL;
  /** How long `request` can take. */
  timeoutMs: number;
  request(fields: JsonObject, client?: Client): Promise<Grant>;
}

/** Names a token by digests of what it is asked for with, so that a changed secret takes over at once. */
export interface TokenName {
  /** One series of refresh tokens, or one client's login. */
  account: string;
  /** One access token of that account: scopes and the client secret tell them apart. */
  access: string;
  /** It belongs to every automation that names it, as a refresh token must, which can be spent only once. */
  shared: boolean;
}

export interface TokenSource {
  name: TokenName;
  /** How long `fetch` can take. */
  timeoutMs: number;
  /** Gets the newest refresh token, if the first was ever replaced. */
  fetch(rotated: string | undefined): Promise<Grant>;
  /** What to show, if an error of `fetch` means that a person must get a new refresh token. */
  refusalIn?(error: unknown): string | undefined;
}

/** A token that this process does not renew, for any scope of its account, until it is released. */
export interface HeldToken {
  token: string;
  release(): void;
  /** Whether another worker has since renewed another scope, so that a refusal says nothing about the login. */
  mayBeRevoked(): Promise<boolean>;
}

/** Access tokens, shared by all runs and workers. Both methods throw `Deferral` while another worker is fetching one. */
export interface Tokens {
  /** A token that has not expired. */
  get(source: TokenSource): Promise<string>;
  /** The token to try after `refused`. All calls that were refused the same one share one renewal. */
  replace(source: TokenSource, refused: string): Promise<HeldToken>;
}
