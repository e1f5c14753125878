import type { Action } from "../calls/context.ts";
import type { ActionConfigs } from "../definition/definition.ts";
import { copyFile } from "../files/copy-file.ts";
import { openDestination } from "../files/destination.ts";
import { openItemFile } from "../files/open.ts";
import { resultOf } from "../files/place.ts";

export const copy: Action<ActionConfigs["copy"]> = async ({ to, ifExists }, context) => {
  const item = await openItemFile(context);
  const destination = await openDestination(to, context);
  return resultOf(await copyFile({ item, destination, ifExists }, context), destination);
};
