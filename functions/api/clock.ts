import * as z from "zod";
import { DAY } from "../../shared/values/duration.ts";
import { duration } from "./fields.ts";
import { ok, type Route, route } from "./route.ts";

export type Advance = (ms: number) => Promise<void>;

/** Only a manual clock has `advance`. */
export function clockRoutes(advance: Advance | undefined): Route[] {
  const info = route(
    {
      method: "get",
      path: "/info",
      summary: "Tell the server's time",
      answers: { 200: z.object({ now: z.iso.datetime(), clock: z.enum(["real", "manual"]) }) },
    },
    async ({ host }) => ok({ now: new Date(host.clock.now()).toISOString(), clock: advance ? "manual" : "real" }),
  );
  if (!advance) return [info];
  const move = route(
    {
      method: "post",
      path: "/clock",
      summary: "Move the manual clock, and wait until nothing due is left",
      body: z.strictObject({ advance: duration.refine((ms) => ms <= 3650 * DAY, "must be 3650d at most") }),
      answers: { 200: z.object({ now: z.iso.datetime() }) },
    },
    async ({ host, body }) => {
      await advance(body.advance);
      return ok({ now: new Date(host.clock.now()).toISOString() });
    },
  );
  return [info, move];
}
