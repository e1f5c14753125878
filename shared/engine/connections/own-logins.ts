import { refreshAccountOf } from "../../connections/oauth.ts";
import { requestsOf } from "../../definition/references.ts";
import type { Symptoms } from "../../rules/diagnosis.ts";
import { orFailure } from "../../values/failure.ts";
import type { Version } from "../automations/versions.ts";
import type { Core } from "../host.ts";
import { secretsNamed } from "../scopes.ts";
import { refusalOf } from "../tokens.ts";

/** The refresh tokens that a definition names itself, without a connection, and that the provider no longer takes. */
export async function ownLoginsInNeed(core: Core, { definition, secretNames }: Version): Promise<Symptoms["logins"]> {
  const logins = [...requestsOf(definition)].flatMap(([, { auth }]) => (auth?.oauth2?.refreshToken ? auth.oauth2 : []));
  if (logins.length === 0) return [];
  const scope = { secrets: await secretsNamed(core, secretNames) };
  for (const oauth of logins) {
    // One that an item brings has no name here, and its failure is that item's alone.
    const account = await orFailure(() => refreshAccountOf(oauth, scope));
    const refusal = typeof account === "string" && (await refusalOf(core, account));
    const next = "Get a new refresh token from the provider, set its secret, and retry what failed.";
    if (refusal) return [{ why: refusal.replace(/\.?$/, "."), next }];
  }
  return [];
}
