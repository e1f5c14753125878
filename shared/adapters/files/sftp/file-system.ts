import { posix } from "node:path";
import type { FileEntryWithStats, SFTPWrapper, Stats } from "ssh2";
import type { Content } from "../../../ports/file-store.ts";
import { Failure } from "../../../values/failure.ts";
import { type Child, type FileSystem, type Node, type OpenFile, typeOf } from "../tree/file-system.ts";
import { cannot, type SftpError, STATUS, unless } from "./errors.ts";
import type { Done, Session } from "./session.ts";

/** With its header, this stays within the packet size that every server must accept. */
const PACKET_BYTES = 31 * 1024;
/** Waiting for each answer would make distance, not bandwidth, the limit. */
const PACKETS_AT_ONCE = 32;
const FULL_DISK = "Its disk or quota is probably full";

export class SftpFileSystem implements FileSystem {
  constructor(
    private readonly origin: string,
    private readonly session: () => Promise<Session>,
  ) {}

  async lstat(path: string): Promise<Node | null> {
    const stats = await this.call<Stats>((sftp, done) => sftp.lstat(path, done))
      .catch(unless(STATUS.NO_SUCH_FILE))
      .catch(this.cannot("look at", path));
    return stats && nodeOf(stats);
  }

  realpath(path: string): Promise<string> {
    return this.call<string>((sftp, done) => sftp.realpath(path, done)).catch(this.cannot("look at", path));
  }

  async *children(folder: string): AsyncGenerator<Child> {
    const fail = this.cannot("list the folder", folder);
    const session = await this.session();
    const handle = await session.call<Buffer>((sftp, done) => sftp.opendir(folder, done)).catch(fail);
    try {
      for (;;) {
        const entries = await session
          .call<FileEntryWithStats[]>((sftp, done) => sftp.readdir(handle, done))
          .catch(unless(STATUS.EOF))
          .catch(fail);
        if (!entries) return;
        for (const { filename: name, attrs } of entries) {
          // The names are the server's word, and one like `../x` would lead outside.
          if (!/^\.{0,2}$|[/\0]/.test(name)) yield { name, type: typeOf(attrs), node: nodeOf(attrs) };
        }
      }
    } finally {
      await close(session, handle).catch(() => {});
    }
  }

  async open(path: string): Promise<OpenFile> {
    const fail = this.cannot("read", path);
    const session = await this.session();
    const handle = await session.call<Buffer>((sftp, done) => sftp.open(path, "r", done)).catch(fail);
    return {
      async read(position, length) {
        const buffer = Buffer.allocUnsafe(length);
        const counts = await Promise.all(
          packets(buffer).map(({ offset, size }) =>
            session.call<number>((sftp, done) => sftp.read(handle, buffer, offset, size, position + offset, done)),
          ),
        ).catch(fail);
        // A server may send less than was asked for. What lies behind the gap is read again.
        const short = counts.findIndex((count) => count < PACKET_BYTES);
        return short < 0 ? buffer : buffer.subarray(0, short * PACKET_BYTES + (counts[short] ?? 0));
      },
      close: () => close(session, handle).catch(fail),
    };
  }

  async create(path: string, { bytes }: Content): Promise<number> {
    const fail = this.cannot("write in", `${posix.dirname(path)}/`, FULL_DISK);
    const session = await this.session();
    const handle = await session.call<Buffer>((sftp, done) => sftp.open(path, "wx", done)).catch(fail);
    const sent: Promise<void>[] = [];
    let written = 0;
    try {
      for await (const chunk of bytes) {
        const buffer = Buffer.from(chunk.buffer, chunk.byteOffset, chunk.length);
        for (const { offset, size } of packets(buffer)) {
          if (sent.length === PACKETS_AT_ONCE) await sent.shift();
          const write = session
            .call((sftp, done) => sftp.write(handle, buffer, offset, size, written, done))
            .catch(fail);
          // It is awaited in its turn, but may fail before that.
          write.catch(() => {});
          sent.push(write);
          written += size;
        }
      }
      await Promise.all(sent);
      await extension(session, (sftp, done) => sftp.ext_openssh_fsync(handle, done)).catch(fail);
    } catch (error) {
      await close(session, handle).catch(() => {});
      throw error;
    }
    // Servers in front of object storage store the file only now.
    await close(session, handle).catch(fail);
    return written;
  }

  async makeFolder(path: string): Promise<void> {
    await this.call((sftp, done) => sftp.mkdir(path, done)).catch(async (error) => {
      if (error instanceof Failure || !(await this.lstat(path))) this.cannot("make the folder", path, FULL_DISK)(error);
    });
  }

  /** The protocol's own renaming refuses to replace a file. */
  async rename(from: string, to: string): Promise<boolean> {
    try {
      await this.call((sftp, done) => sftp.rename(from, to, done));
    } catch (error) {
      if (!(error instanceof Failure) && (await this.lstat(to))) return false;
      this.cannot("create", to)(error as SftpError);
    }
    await this.sync(posix.dirname(to));
    return true;
  }

  async replace(from: string, to: string): Promise<void> {
    const replacing = extension(await this.session(), (sftp, done) => sftp.ext_openssh_rename(from, to, done));
    if (await replacing.catch(this.cannot("create", to))) return this.sync(posix.dirname(to));
    // The name is free for a moment, but never shows half a file.
    await this.unlink(to);
    if (!(await this.rename(from, to)))
      throw new Failure("conflict", `${this.origin}${to} is being written by another`);
  }

  async unlink(path: string): Promise<boolean> {
    const removing = this.call((sftp, done) => sftp.unlink(path, done));
    return (await removing.catch(unless(STATUS.NO_SUCH_FILE)).catch(this.cannot("remove", path))) !== null;
  }

  /** As far as the server can: it takes an extension, and few besides OpenSSH let a folder be opened. */
  async sync(path: string): Promise<void> {
    const session = await this.session();
    try {
      const handle = await session.call<Buffer>((sftp, done) => sftp.open(path, "r", done));
      await extension(session, (sftp, done) => sftp.ext_openssh_fsync(handle, done)).finally(() =>
        close(session, handle),
      );
    } catch (error) {
      if (error instanceof Failure) throw error;
    }
  }

  private async call<T = void>(request: (sftp: SFTPWrapper, done: Done<T>) => void): Promise<T> {
    return (await this.session()).call(request);
  }

  private cannot(verb: string, path: string, likely?: string): (error: SftpError) => never {
    return cannot(verb, this.origin + path, likely);
  }
}

function nodeOf(stats: Stats): Node {
  const { size = 0, mtime = 0 } = stats;
  return { type: typeOf(stats), size, modifiedAt: mtime * 1000, version: `${size}-${mtime}` };
}

function packets({ length }: Buffer): { offset: number; size: number }[] {
  return Array.from({ length: Math.ceil(length / PACKET_BYTES) }, (_, index) => {
    const offset = index * PACKET_BYTES;
    return { offset, size: Math.min(PACKET_BYTES, length - offset) };
  });
}

function close(session: Session, handle: Buffer): Promise<void> {
  return session.call((sftp, done) => sftp.close(handle, done));
}

/** False if the server lacks it, which ssh2 tells by throwing at once. */
function extension(session: Session, request: (sftp: SFTPWrapper, done: Done<void>) => void): Promise<boolean> {
  return session.call<boolean>((sftp, done) => {
    try {
      request(sftp, (error?: SftpError | null) =>
        error?.code === STATUS.UNSUPPORTED ? done(null, false) : done(error, true),
      );
    } catch {
      done(null, false);
    }
  });
}
