import { posix } from "node:path";
import type { Action } from "../calls/context.ts";
import type { ActionConfigs } from "../definition/definition.ts";
import { copyFile } from "../files/copy-file.ts";
import { openDestination } from "../files/destination.ts";
import { wasUsedUp } from "../files/mailbox.ts";
import { exclusively, openItemFile } from "../files/open.ts";
import { openPacking, packs } from "../files/packing.ts";
import { placedFile, resultOf } from "../files/place.ts";
import { packedName } from "../values/file.ts";
import { toUrl } from "../values/location.ts";

export const copy: Action<ActionConfigs["copy"]> = async ({ to, ifExists, ...config }, context) => {
  const item = await openItemFile(context);
  const destination = await openDestination(to, context, config);
  const output = { url: toUrl(destination.location), size: item.source.size };
  if (item.source.standsIn && item.source.url === output.url) return { status: "skipped", output, reason: "done" };

  const ending = posix.extname(packedName(item.source.path, { decrypt: config.decrypt }));
  const packing = packs(config) ? await openPacking(config, { path: destination.path, ending }, context) : undefined;
  const placed = await exclusively([output.url], context, () =>
    copyFile({ item, destination, ifExists, packing }, context),
  );
  if (placed.outcome === "left" || placed.outcome === "unfinished") return resultOf(placed, destination);
  if (placed.made) {
    // Its bytes are not the source's, so it cannot stand in for that, and a removal has to go by these hashes.
    const { size, sha256, sourceSha256 = null } = placed.made;
    Object.assign(output, { size, sha256, sourceSha256 });
  } else if (await wasUsedUp(item)) {
    return {
      status: "success",
      output,
      file: { ...placedFile(item.source, destination, placed.file), standsIn: true },
    };
  }
  if (placed.outcome === "written") return { status: "success", output, wrote: placed.file.version };
  return { status: "skipped", output: { ...output, existed: true }, reason: "done" };
};
