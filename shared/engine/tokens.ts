import { LRUCache } from "lru-cache";
import type { Grant, HeldToken, TokenName, TokenSource, Tokens } from "../connections/tokens.ts";
import type { Lease } from "../ports/leases.ts";
import type { Key, Table } from "../ports/table.ts";
import { DAY, SECOND } from "../values/duration.ts";
import { Deferral } from "../values/failure.ts";
import { reportFault } from "./faults.ts";
import type { Core, Host } from "./host.ts";
import { Records, type Stored } from "./store/records.ts";

/** Refresh tokens stand in for the secret that they came from, so like it they outlive any one automation. */
const SHARED_PARTITION = "tokens";
/** Counted from the last renewal. Longer than providers keep an unused refresh token alive. */
const KEPT_FOR = 400 * DAY;
/** A token is renewed this long before it expires, so that it does not expire on its way. */
const EARLY = 30 * SECOND;
const LOOK_AGAIN = SECOND;
const SAVE_TRIES = 3;

interface AccessToken {
  token: string;
  renewAt: number;
}

interface Account {
  /** By `TokenName.access`. */
  access: Record<string, AccessToken>;
  /** Which of them was asked for last. Some providers revoke the others at that moment. */
  newest?: string;
  refreshToken?: string;
  /** Why the provider refused the refresh token, until it takes it again. */
  refusal?: string;
  /** Held while a worker asks for a token, since two who spend one refresh token get both logins revoked. */
  lease?: Lease;
}

/**
 * One renewal, and the calls that are sent again with its token. An account has one turn at a time in a process.
 * Otherwise scope A renews, scope B renews and so revokes A's token, and A's second try is refused like its first.
 */
interface Turn {
  access: string;
  result: Promise<AccessToken>;
  holders: number;
  ended: Promise<void>;
  end(): void;
}

/** What one process knows. `turns` and `unsaved` are by account. */
interface Memory {
  /** So that a call with a good token costs no read. */
  tokens: LRUCache<string, AccessToken>;
  turns: Map<string, Turn>;
  /** The writes that storage refused. A rotated refresh token exists nowhere else, so none is ever evicted. */
  unsaved: Map<string, () => Promise<void>>;
}

const accounts = new Records<Account>((_, { clock }) => ({ expiresAt: clock.now() + KEPT_FOR }));
const memories = new WeakMap<Table, Memory>();

export function tokensPartition(incarnation: string): string {
  return `tokens#${incarnation}`;
}

export function tokensFor(host: Host, incarnation: string): Tokens {
  return {
    get: (source) => new Login(host, incarnation, source).get(),
    replace: (source, refused) => new Login(host, incarnation, source).hold(refused),
  };
}

/** Starts a shared account off with the tokens of a login that a person has just made. */
export async function storeGrant(core: Core, { account, access }: TokenName, grant: Grant): Promise<void> {
  const first = { access: { [access]: accessTokenOf(grant, core.clock.now()) }, refreshToken: grant.refreshToken };
  await accounts.update(core, { partition: SHARED_PARTITION, sort: account }, () => first);
}

export async function refusalOf(core: Core, account: string): Promise<string | undefined> {
  return (await accounts.get(core, { partition: SHARED_PARTITION, sort: account }))?.value.refusal;
}

/** Saves the tokens that storage refused earlier, also if no call wants them any more. */
export async function savePendingTokens({ table, telemetry }: Core): Promise<void> {
  for (const save of memories.get(table)?.unsaved.values() ?? []) {
    await save().catch((fault: unknown) => reportFault(telemetry, fault));
  }
}

/** One access token of one account. */
class Login {
  private readonly memory: Memory;
  private readonly key: Key;
  private readonly accountId: string;
  private readonly tokenId: string;

  constructor(
    private readonly host: Host,
    incarnation: string,
    private readonly source: TokenSource,
  ) {
    const { shared, account, access } = source.name;
    this.key = { partition: shared ? SHARED_PARTITION : tokensPartition(incarnation), sort: account };
    this.accountId = `${this.key.partition} ${account}`;
    this.tokenId = `${this.accountId} ${access}`;
    this.memory = memories.get(host.table) ?? {
      tokens: new LRUCache({ max: 1000 }),
      turns: new Map(),
      unsaved: new Map(),
    };
    memories.set(host.table, this.memory);
  }

  async get(): Promise<string> {
    const known = this.memory.tokens.get(this.tokenId);
    if (known && known.renewAt > this.host.clock.now()) return known.token;
    const { token, release } = await this.hold(undefined);
    release();
    return token;
  }

  /** Joins the account's turn if that brings a token of use, and otherwise takes the next one. */
  async hold(refused: string | undefined): Promise<HeldToken> {
    const { access } = this.source.name;
    const mayBeRevoked = async (): Promise<boolean> =>
      ((await accounts.get(this.host, this.key))?.value.newest ?? access) !== access;
    for (;;) {
      const current = this.memory.turns.get(this.accountId);
      const turn = current ?? this.beginTurn(refused);
      if (turn.access === access) {
        turn.holders++;
        const release = (): void => {
          if (--turn.holders === 0) turn.end();
        };
        const { token } = await turn.result.catch((error: unknown) => {
          release();
          throw error;
        });
        // A provider may hand out the same token again.
        if (token !== refused || !current) return { token, release, mayBeRevoked };
        release();
      }
      await turn.ended;
    }
  }

  private beginTurn(refused: string | undefined): Turn {
    const { tokens, turns } = this.memory;
    tokens.delete(this.tokenId);
    const result = this.readOrRenew(refused).then((fresh) => {
      tokens.set(this.tokenId, fresh);
      return fresh;
    });
    let wakeWaiting: () => void;
    const turn: Turn = {
      access: this.source.name.access,
      result,
      holders: 0,
      ended: new Promise((resolve) => {
        wakeWaiting = resolve;
      }),
      end: () => {
        turns.delete(this.accountId);
        wakeWaiting();
      },
    };
    turns.set(this.accountId, turn);
    return turn;
  }

  private async readOrRenew(refused: string | undefined): Promise<AccessToken> {
    const { host, key, source } = this;
    const { clock, leases } = host;
    const { access } = source.name;
    const isBusy = (account: Account | undefined): boolean => Boolean(account?.lease && leases.isLive(account.lease));
    const usable = (account: Account | undefined): AccessToken | undefined => {
      const stored = account?.access[access];
      if (!stored || stored.renewAt <= clock.now() || stored.token === refused) return undefined;
      // A call's second try is its last, so it takes no token that a later renewal may have revoked.
      return refused === undefined || (account.newest ?? access) === access ? stored : undefined;
    };

    // Until then the table holds a refresh token that is spent.
    await this.memory.unsaved.get(this.accountId)?.();
    const lease = leases.begin(source.timeoutMs);
    try {
      const { written, current } = await accounts.update(host, key, (account) => {
        if (usable(account) || isBusy(account)) return undefined;
        const others = Object.entries(account?.access ?? {}).filter(
          ([name, { renewAt }]) => name !== access && renewAt > clock.now(),
        );
        return { ...account, access: Object.fromEntries(others), newest: access, lease };
      });
      if (!written) {
        const stored = usable(current?.value);
        if (!stored) throw new Deferral(clock.now() + LOOK_AGAIN);
        return stored;
      }
      const asked = clock.now();
      const spent = current.value.refreshToken;
      const grant = await source.fetch(spent).catch(async (error) => {
        const refusal = source.refusalIn?.(error);
        const noted = (account: Account): Account =>
          refusal && account.refreshToken === spent ? { ...account, refusal } : account;
        await accounts.update(host, key, (account) => account && noted(released(account, lease)), current);
        throw error;
      });
      const fresh = accessTokenOf(grant, asked);
      await this.save(current, (account = { access: {}, refreshToken: spent }) => {
        // A write that comes late must not undo a renewal that another worker has made since.
        if (account.refreshToken !== spent) return undefined;
        const refreshToken = source.name.shared ? (grant.refreshToken ?? spent) : undefined;
        const tokens = { access: { ...account.access, [access]: fresh }, refreshToken };
        return { ...released(account, lease), ...tokens, refusal: undefined };
      });
      return fresh;
    } finally {
      leases.end(lease);
    }
  }

  /**
   * A crash before this write loses a rotated refresh token, so it starts from `known` and not with a read. If storage
   * goes on refusing, the write stays in memory and the fault has the work delivered again.
   */
  private async save(
    known: Stored<Account>,
    change: (account: Account | undefined) => Account | undefined,
  ): Promise<void> {
    const { unsaved } = this.memory;
    const write = async (): Promise<void> => {
      await accounts.update(this.host, this.key, change, known);
      if (unsaved.get(this.accountId) === write) unsaved.delete(this.accountId);
    };
    for (let tries = 1; ; tries++) {
      try {
        return await write();
      } catch (fault) {
        if (tries < SAVE_TRIES) continue;
        unsaved.set(this.accountId, write);
        throw fault;
      }
    }
  }
}

function released(account: Account, lease: Lease): Account {
  return account.lease?.id === lease.id ? { ...account, lease: undefined } : account;
}

function accessTokenOf({ accessToken, lifetimeMs = KEPT_FOR }: Grant, asked: number): AccessToken {
  return { token: accessToken, renewAt: asked + lifetimeMs - Math.min(EARLY, lifetimeMs / 10) };
}
