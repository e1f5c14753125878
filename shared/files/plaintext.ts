import { peek } from "../formats/bytes.ts";
import type { Bytes } from "../ports/file-store.ts";
import { Failure } from "../values/failure.ts";
import { ENCRYPTED_ENDING } from "../values/file.ts";
import { isSftp, showLocation } from "../values/location.ts";
import type { Destination } from "./destination.ts";
import type { ItemFile } from "./open.ts";
import type { Packing } from "./packing.ts";
import type { Supply } from "./streamed.ts";

// Whoever names a file .pgp or .gpg trusts that it is encrypted, so nothing plain is written under such a name.

const START_BYTES = 1024;
const ARMOR = /^\s*-----BEGIN PGP (MESSAGE|PUBLIC KEY BLOCK)/;
/** By RFC 9580: the two kinds of encrypted session key, a public key as in a keyring, and the marker. */
const TAGS = { versioned: [1, 3, 6], marker: 10 };

/** `supply`, which fails before its first byte if the destination's name would lie about it. */
export function neverPlain(supply: Supply, packing: Packing | undefined, destination: Destination): Supply {
  if (!needsEncryptedSource(packing, destination)) return supply;
  return { ...supply, open: (use) => supply.open((content) => use({ ...content, bytes: checked(content.bytes) })) };

  async function* checked(bytes: Bytes): Bytes {
    const { start, all } = await peek(bytes, START_BYTES);
    for await (const chunk of all) {
      if (!isPgp(start)) throw refusal(destination);
      yield chunk;
    }
  }
}

export async function checkCopyIsNotPlain(
  { store, file }: ItemFile,
  packing: Packing | undefined,
  destination: Destination,
): Promise<void> {
  if (!needsEncryptedSource(packing, destination) || ENCRYPTED_ENDING.test(file.path)) return;
  // A look would take the file from a mailbox, so there its name has to tell.
  const isEncrypted = isSftp(store.folder)
    ? /\.(pgp|gpg|asc|enc)\b[^/]*$/i.test(file.path)
    : isPgp(await startOf(store.read(file)));
  if (!isEncrypted) throw refusal(destination);
}

/** Throws if the packing alone settles that the file would be plain. */
function needsEncryptedSource(packing: Packing | undefined, destination: Destination): boolean {
  if (!ENCRYPTED_ENDING.test(destination.path) || packing?.isRandom) return false;
  if (packing) throw refusal(destination);
  return true;
}

async function startOf(bytes: Bytes): Promise<Buffer> {
  for await (const start of (await peek(bytes, START_BYTES)).all) return Buffer.from(start);
  return Buffer.alloc(0);
}

/** Text such as "Über" begins with a packet's tag too, but has no version behind the length. */
function isPgp(start: Buffer): boolean {
  const [first = 0, second = 0] = start;
  if (ARMOR.test(start.toString())) return true;
  if (first < 0x80) return false;
  const isLegacy = first < 0xc0;
  const tag = isLegacy ? (first >> 2) & 15 : first & 63;
  const lengthBytes = isLegacy ? 2 ** (first & 3) % 8 : second < 192 ? 1 : second < 255 ? 2 : 5;
  const body = start.subarray(1 + lengthBytes);
  if (tag === TAGS.marker) return body.toString("latin1", 0, 3) === "PGP";
  return TAGS.versioned.includes(tag) && [3, 4, 5, 6].includes(body[0] ?? 0);
}

function refusal({ location }: Destination): Failure {
  const cure = "Add encrypt with the receiver's key, or choose a name with another ending";
  return new Failure("invalid", `${showLocation(location)} would not be encrypted, in spite of its name. ${cure}`);
}
