import type { Action, ActionContext } from "../calls/context.ts";
import type { ActionConfigs } from "../definition/definition.ts";
import { selectItems } from "../expressions/expression.ts";
import { renderText } from "../expressions/template.ts";
import { openDestination } from "../files/destination.ts";
import { checkNotUsedUp, notingLoss } from "../files/mailbox.ts";
import { type ItemFile, openItemFile } from "../files/open.ts";
import { checkStreamable, inTime } from "../files/read.ts";
import { type RowOptions, readRows } from "../formats/rows.ts";
import { Failure } from "../values/failure.ts";
import { fileGone } from "../values/file.ts";
import type { Json } from "../values/json.ts";
import type { StoredList } from "../values/list.ts";
import { toUrl } from "../values/location.ts";

type Config = ActionConfigs["read"];

/** Stores all of a file's rows before any step sees one, since a cut-off file or a bad signature shows only at its end. */
export const read: Action<Config> = async (config, context) => {
  const item = config.from === undefined ? await openItemFile(context) : await openNamed(config.from, context);
  const { store, file } = item;
  const options = await optionsOf(config, file.path, context);
  checkStreamable(file.size, context);
  const storeRows = (): Promise<StoredList> => context.appendRows(readRows(inTime(store.read(file), context), options));
  // For the item's own file, `perform` minds a mailbox.
  const isNamed = config.from !== undefined;
  if (isNamed) await checkNotUsedUp(item, context);
  await store.check(file);
  const list = await (isNamed ? notingLoss(item, context, storeRows) : storeRows());
  return { status: "success", output: null, list };
};

async function openNamed(from: string, context: ActionContext): Promise<ItemFile> {
  const { store, path, location } = await openDestination(from, context);
  const file = await store.find(path);
  if (!file) throw fileGone(location);
  if (file.problem) throw new Failure(file.problem.kind, file.problem.message);
  return { store, file, source: { ...file, url: toUrl(location) } };
}

async function optionsOf(config: Config, name: string, { scope, masker }: ActionContext): Promise<RowOptions> {
  const { format, charset, skip, sheet, items, decrypt } = config;
  const secret = async (template: string | undefined): Promise<string | undefined> => {
    const text = template && (await renderText(template, scope));
    if (text) masker.add(text);
    return text;
  };
  const select = (body: Json): Promise<Json[] | undefined> => selectItems(items ?? "body", { ...scope, body });
  return {
    ...{ name, format, charset, skip, sheet },
    items: items === undefined ? undefined : { expression: items, select },
    decrypt: decrypt && {
      key: (await secret(decrypt.key)) ?? "",
      passphrase: await secret(decrypt.passphrase),
      verify: decrypt.verify && (await renderText(decrypt.verify, scope)),
    },
  };
}
