import { LRUCache } from "lru-cache";
import type { Connections, OpenConnection } from "../../connections/connections.ts";
import { MAX_REFUSAL } from "../../connections/oauth.ts";
import {
  type Connection,
  type ConnectionOf,
  type ConnectionType,
  readConnection,
} from "../../definition/connection.ts";
import type { Scope } from "../../expressions/scope.ts";
import { digest } from "../../values/digest.ts";
import { MINUTE } from "../../values/duration.ts";
import { Deferral, Failure } from "../../values/failure.ts";
import { canonicalJson, type JsonObject, parseJson } from "../../values/json.ts";
import type { Masker } from "../../values/masker.ts";
import { askRateOutOfLine, connectionQuota, type Quota } from "../admission/rates.ts";
import { reportFault } from "../faults.ts";
import type { Core } from "../host.ts";
import { secretsNamed } from "../scopes.ts";
import { allConnections, connectionKey, connections, findConnection, type StoredConnection } from "./record.ts";

const configs = new LRUCache<string, Connection>({ max: 200, memoMethod: (input) => readConnection(parseJson(input)) });
/** Which connection last served an SFTP origin. It is only where to look first. */
const sftpNames = new LRUCache<string, string>({ max: 200 });

export function configOf({ input }: StoredConnection): Connection {
  return configs.memo(input);
}

/** A verdict on a login holds only while this stays the same, so a mended secret clears it without a write. */
export function loginBasis({ input, consent }: StoredConnection, secrets: Record<string, string>): string {
  const login = { ...(parseJson(input) as JsonObject), description: null, rate: null, errors: null };
  return digest([canonicalJson([login, consent?.id ?? null, secrets])], 16);
}

/** Each is read when a call needs it, so an edit counts from the next attempt. */
export function connectionsFor(core: Core, caller: { scope: Scope; masker: Masker }): Connections {
  return {
    async open(type, name) {
      const stored = await findConnection(core, name);
      if (stored?.type !== type) throw new Failure("invalid", `There is no connection ${name} for ${type}`);
      return openConnection(core, stored, caller);
    },
    async forSftp(origin) {
      const name = sftpNames.get(origin);
      const likely = name === undefined ? null : await findConnection(core, name);
      const stored =
        likely?.origin === origin ? likely : (await allConnections(core)).find((each) => each.origin === origin);
      sftpNames.set(origin, stored?.name);
      return stored && openConnection(core, stored, caller);
    },
  };
}

export async function quotaOf(core: Core, name: string): Promise<Quota | undefined> {
  const stored = await findConnection(core, name);
  return stored ? quotaIn(configOf(stored)) : undefined;
}

/** For an attempt that has stood in line for its first call. */
export function withTurnTaken(given: Connections): Connections {
  let isTaken = true;
  return {
    ...given,
    async open(type, name) {
      const connection = await given.open(type, name);
      const takeTurn = async (): Promise<void> => {
        if (!isTaken) await connection.takeTurn();
        isTaken = false;
      };
      return { ...connection, takeTurn };
    },
  };
}

function quotaIn(config: Connection): Quota | undefined {
  return "rate" in config && config.rate ? connectionQuota(config.connection, config.rate.limit) : undefined;
}

async function openConnection<Type extends ConnectionType>(
  core: Core,
  stored: StoredConnection,
  { scope, masker }: { scope: Scope; masker: Masker },
): Promise<OpenConnection<Type>> {
  const config = configOf(stored);
  const secrets = await secretsNamed(core, stored.secretNames);
  for (const secret of Object.values(secrets)) masker.add(secret);
  const basis = loginBasis(stored, secrets);
  let known = stored.verdict;
  return {
    config: config as unknown as ConnectionOf<Type>,
    scope: { ...scope, secrets },
    consent: stored.consent,
    async takeTurn() {
      const quota = quotaIn(config);
      const until = quota && (await askRateOutOfLine(core, quota));
      // It looks again meanwhile, since the rate may be edited.
      if (until) throw new Deferral(Math.min(until, core.clock.now() + MINUTE));
    },
    async noteLogin(failure) {
      const refusal = failure && masker.text(failure.message).slice(0, MAX_REFUSAL);
      const isNews = (verdict: StoredConnection["verdict"]): boolean =>
        verdict?.basis !== basis || (verdict.refusal === undefined) !== (refusal === undefined);
      if (!isNews(known)) return;
      known = { basis, at: core.clock.now(), refusal };
      // The call has been made, and must not be made again for want of this note.
      await connections
        .update(core, connectionKey(stored.name), (now) =>
          now && loginBasis(now, secrets) === basis && isNews(now.verdict) ? { ...now, verdict: known } : undefined,
        )
        .catch((fault: unknown) => reportFault(core.telemetry, fault));
    },
  };
}
