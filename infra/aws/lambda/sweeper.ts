import { sweeperHandler } from "../../../functions/sweeper.ts";
import { SECOND } from "../../../shared/values/duration.ts";
import { core } from "./core.ts";

/** It runs once a minute, and not on the second. */
export const handler = sweeperHandler(core, { aheadMs: 90 * SECOND, reclaims: true });
