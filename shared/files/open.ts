import { posix } from "node:path";
import type { ActionContext, CallContext } from "../calls/context.ts";
import { renderText } from "../expressions/template.ts";
import type { FileStore, FileStores, FileVersion, SftpLogin } from "../ports/file-store.ts";
import { Failure, orFailure } from "../values/failure.ts";
import type { SourceFile } from "../values/file.ts";
import { isSftp, type Location, parseLocation } from "../values/location.ts";
import { Locks } from "../values/locks.ts";

export async function openFolder(folder: Location, context: CallContext): Promise<FileStore> {
  return context.files.open(folder, isSftp(folder) ? await loginFor(folder, context) : undefined);
}

/** The file of an operation's item, in the store that holds it now. */
export interface ItemFile {
  store: FileStore;
  /** Its path is the one in `store`. */
  file: FileVersion;
  source: SourceFile;
}

export async function openItemFile(context: CallContext & Pick<ActionContext, "file">): Promise<ItemFile> {
  const source = context.file;
  if (!source) throw new Failure("invalid", "This step needs a file, and the item is none or has been deleted");
  const { origin, path: whole } = parseLocation(source.url);
  // A move may have given it another name. Otherwise the store is the one it was listed in, with the same guard on links.
  const path = whole.endsWith(`/${source.path}`) ? source.path : posix.basename(whole);
  const store = await openFolder({ origin, path: whole.slice(0, -path.length) }, context);
  return { store, file: { path, size: source.size, version: source.version }, source };
}

/** Whether the selected version is no longer there. A new one may be. */
export async function hasLeft({ store, file }: Pick<ItemFile, "store" | "file">): Promise<boolean> {
  const found = await orFailure(() => store.check(file));
  if (!(found instanceof Failure)) return false;
  if (found.kind === "not_found" || found.kind === "conflict") return true;
  throw found;
}

const locks = new WeakMap<FileStores, Locks>();

/** Keeps this process's other operations off these files, so that what `work` has seen of them stays true. */
export function exclusively<T>(urls: string[], { files }: CallContext, work: () => Promise<T>): Promise<T> {
  const own = locks.get(files) ?? new Locks();
  locks.set(files, own);
  return own.hold(urls, work);
}

/** The definition's own login for the server, or else a connection's. */
async function loginFor({ origin }: Location, context: CallContext): Promise<SftpLogin | undefined> {
  const own = context.definition.connections.find(({ url }) => parseLocation(url).origin === origin);
  const named = own ? undefined : await context.connections.forSftp(origin);
  const fields = own ?? named?.config;
  if (!fields) return undefined;
  const login: SftpLogin = { hostKey: fields.hostKey, onOutcome: named?.noteLogin };
  for (const field of ["privateKey", "passphrase", "password"] as const) {
    const template = fields[field];
    if (template === undefined) continue;
    login[field] = await renderText(template, (named ?? context).scope);
    context.masker.add(login[field]);
  }
  return login;
}
