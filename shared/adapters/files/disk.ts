import { constants } from "node:fs";
import * as fs from "node:fs/promises";
import { dirname } from "node:path";
import { type ErrorKind, Failure } from "../../values/failure.ts";
import { type FileSystem, typeOf } from "./tree/file-system.ts";

const CAUSES: Record<string, [ErrorKind, string]> = {
  ENOENT: ["not_found", "there is no such file or folder"],
  ENOTDIR: ["not_found", "part of the path is a file, not a folder"],
  EACCES: ["rejected", "permission is denied"],
  EPERM: ["rejected", "the operation is not permitted"],
  EROFS: ["rejected", "the disk is read-only"],
  ENOSPC: ["server", "the disk is full"],
  EDQUOT: ["server", "the disk quota is used up"],
  EFBIG: ["invalid", "the file is too large for the disk"],
  ENAMETOOLONG: ["invalid", "the name is too long"],
  ELOOP: ["invalid", "it is a symbolic link, and links are not followed"],
  EISDIR: ["conflict", "a folder is in the way"],
  EEXIST: ["conflict", "a file is in the way"],
  ETIMEDOUT: ["timeout", "the disk does not answer"],
};

export const disk: FileSystem = {
  async lstat(path) {
    const stats = await fs
      .lstat(path, { bigint: true })
      .catch(unless("ENOENT", "ENOTDIR"))
      .catch(cannot("look at", path));
    if (!stats) return null;
    return {
      type: typeOf(stats),
      size: Number(stats.size),
      modifiedAt: Number(stats.mtimeMs),
      changedAt: Number(stats.ctimeNs / 1000n) / 1000,
      // The inode tells a replacement that kept the time. The change time would also count a chmod or a backup.
      version: `${stats.size}-${stats.mtimeNs}-${stats.ino}`,
      mode: Number(stats.mode) & 0o777,
    };
  },

  realpath: (path) => fs.realpath(path).catch(cannot("look at", path)),

  async *children(folder) {
    try {
      for await (const entry of await fs.opendir(folder, { bufferSize: 1024 })) {
        yield { name: entry.name, type: typeOf(entry) };
      }
    } catch (error) {
      cannot("list the folder", folder)(error as NodeJS.ErrnoException);
    }
  },

  async open(path) {
    const fail = cannot("read", path);
    // Without O_NONBLOCK, a pipe that took the file's place would hold a thread for good.
    const handle = await fs.open(path, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK).catch(fail);
    return {
      async read(position, length) {
        const { buffer, bytesRead } = await handle.read(Buffer.allocUnsafe(length), 0, length, position).catch(fail);
        return buffer.subarray(0, bytesRead);
      },
      close: () => handle.close().catch(fail),
    };
  },

  async create(path, { bytes, mode = 0o666 }) {
    const fail = cannot("write in", `${dirname(path)}/`);
    const handle = await fs.open(path, "wx", mode).catch(fail);
    try {
      let size = 0;
      for await (const chunk of bytes) {
        await handle.appendFile(chunk).catch(fail);
        size += chunk.length;
      }
      await handle.sync().catch(fail);
      return size;
    } finally {
      await handle.close().catch(fail);
    }
  },

  makeFolder: async (path) =>
    void (await fs.mkdir(path).catch(unless("EEXIST")).catch(cannot("make the folder", path))),

  /** Node has no rename that refuses to replace, but linking does refuse. */
  async rename(from, to) {
    const linked = await fs
      .link(from, to)
      .catch(unless("EEXIST"))
      .catch((error: NodeJS.ErrnoException) => {
        if (!["EPERM", "ENOTSUP", "ENOSYS"].includes(error.code ?? "")) cannot("create", to)(error);
        throw new Failure(
          "rejected",
          `Cannot create file://${to}: a disk without hard links needs ifExists: overwrite`,
        );
      });
    if (linked === null) return false;
    await disk.sync(dirname(to));
    // Syncing takes long enough for a new file to arrive under the old name, and that one must stay.
    const [original, link] = await Promise.all([disk.lstat(from), disk.lstat(to)]);
    if (!link || original?.version === link.version) await disk.unlink(from);
    return true;
  },

  async replace(from, to) {
    await fs.rename(from, to).catch(cannot("create", to));
    await disk.sync(dirname(to));
  },

  unlink: async (path) => (await fs.unlink(path).catch(unless("ENOENT")).catch(cannot("remove", path))) !== null,

  async sync(path) {
    // A drop folder may be written but not opened, and some network disks cannot sync a folder.
    const handle = await fs.open(path, "r").catch(unless("EACCES")).catch(cannot("sync", path));
    try {
      await handle?.sync().catch(unless("EINVAL", "ENOTSUP")).catch(cannot("sync", path));
    } finally {
      await handle?.close();
    }
  },
};

/** Turns the errors that are expected into null. */
function unless(...codes: string[]): (error: NodeJS.ErrnoException) => null {
  return (error) => {
    if (codes.includes(error.code ?? "")) return null;
    throw error;
  };
}

function cannot(verb: string, path: string): (error: NodeJS.ErrnoException) => never {
  return (error) => {
    const [kind, cause] = CAUSES[error.code ?? ""] ?? ["server", error.message];
    throw new Failure(kind, `Cannot ${verb} file://${path}: ${cause}`);
  };
}
