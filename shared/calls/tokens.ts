/** What a token endpoint handed out. */
export interface Grant {
  accessToken: string;
  /** Unknown if the endpoint does not say. The token then serves until it is refused. */
  lifetimeMs: number | undefined;
  /** Replaces the refresh token that was used. */
  refreshToken: string | undefined;
}

/** Names a token by digests of what it is asked for with, so that a changed secret takes over at once. */
export interface TokenName {
  /** One series of refresh tokens, or one client's login. */
  account: string;
  /** One access token of that account: scopes and the client secret tell them apart. */
  access: string;
  /** A refresh token can be spent only once, so its successors belong to every automation that names it. */
  shared: boolean;
}

export interface TokenSource {
  name: TokenName;
  /** How long `fetch` can take. */
  timeoutMs: number;
  /** Gets the newest refresh token, if the first was ever replaced. */
  fetch(rotated: string | undefined): Promise<Grant>;
}

/** OAuth access tokens, shared by all runs and workers. */
export interface Tokens {
  /** A token that has not expired. Throws `Deferral` while another worker is fetching it. */
  get(source: TokenSource): Promise<string>;
  /** Forgets a token that was refused, unless it has been replaced already. */
  drop(name: TokenName, accessToken: string): Promise<void>;
}
