import type { Departures } from "../../calls/context.ts";
import type { FileVersion } from "../../ports/file-store.ts";
import type { Key } from "../../ports/table.ts";
import { digest } from "../../values/digest.ts";
import { DAY } from "../../values/duration.ts";
import type { Core } from "../host.ts";
import { Records } from "./records.ts";

/** Beyond the longest `wait` that can stand between a copy and the removal of its source. */
const KEPT_MS = 400 * DAY;

type Departure = Omit<FileVersion, "path"> & { at: number };

/** They belong to no automation, since it is another that reads them. */
const departures = new Records<Departure>(({ at }) => ({ expiresAt: at + KEPT_MS }));

export function departuresIn(core: Core): Departures {
  return {
    async note(from, to, { size, version }) {
      const departure = { size, version, at: core.clock.now() };
      await departures.update(core, keyOf(from, to), () => departure, null);
    },
    async find(from, to) {
      return (await departures.get(core, keyOf(from, to)))?.value;
    },
  };
}

function keyOf(from: string, to: string): Key {
  const id = digest([from, to]);
  return { partition: `departure#${id[0]}`, sort: id };
}
