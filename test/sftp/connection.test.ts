import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import net from "node:net";
import ssh2 from "ssh2";
import { describe, expect, onTestFinished, test } from "vitest";
import { diskPlace } from "../files/places.ts";
import { failure, MIB, patterned, rig } from "../files/rig.ts";
import { useOpenSsh } from "./openssh.ts";

const SFTP_SERVER = "/usr/lib/openssh/sftp-server";

const ssh = useOpenSsh();

async function withFile(login: object = {}, options = {}, content: string | Buffer = "a") {
  const place = ssh.place(login);
  await place.put("in/a", content);
  return { place, ...rig(place, options) };
}

async function listen(server: net.Server) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  return `sftp://user@127.0.0.1:${server.address().port}`;
}

describe("the host key", () => {
  test("may be pinned as any kind that the server has", async () => {
    const { paths } = await withFile({ hostKey: ssh.fingerprint("host-ecdsa") });
    expect(await paths()).toEqual(["a"]);
  });

  test("is refused if it is another, with both fingerprints", async () => {
    const { paths } = await withFile({ hostKey: ssh.fingerprint("user") });
    const shown = `${ssh.fingerprint("host")} or ${ssh.fingerprint("host-ecdsa")}`;
    await expect(paths()).rejects.toMatchObject(
      failure("rejected", `is ${shown}, not the pinned ${ssh.fingerprint("user")}`),
    );
  });
});

describe("a key", () => {
  test("may have a passphrase, and may have been saved on Windows", async () => {
    const privateKey = `\uFEFF${ssh.makeKey("locked", "ecdsa", "open sesame").replaceAll("\n", "\r\n")}`;
    ssh.authorize("locked");
    expect(await (await withFile({ privateKey, passphrase: "open sesame" })).paths()).toEqual(["a"]);
    await expect((await withFile({ privateKey })).paths()).rejects.toMatchObject(failure("invalid", "passphrase"));
  });

  test("that is none is named as the cause", async () => {
    await expect((await withFile({ privateKey: "hello" })).paths()).rejects.toMatchObject(
      failure("invalid", "privateKey"),
    );
  });

  test("that is refused is tried once for a whole run, so that the account is not locked", async () => {
    const { find } = await withFile({ privateKey: ssh.makeKey("stranger") });
    const before = ssh.connections;
    for (let files = 0; files < 20; files++)
      await expect(find("a")).rejects.toMatchObject(failure("rejected", "refused the login"));
    expect(ssh.connections - before).toBe(1);
  });
});

/** OpenSSH takes passwords only from the machine's accounts, so ssh2 does the login, in front of the real SFTP server. */
describe.each(["password", "keyboard-interactive"])("a password asked for by %s", (method) => {
  async function setUp(password: string, hostKey?: string) {
    const name = `host-${Math.random()}`;
    const heard: string[] = [];
    const server = new ssh2.Server({ hostKeys: [ssh.makeKey(name)] }, (client) => {
      client.on("error", () => {});
      client.on("authentication", (login) => {
        const judge = (given: string) =>
          heard.push(given) && given === "pä$$ word" ? login.accept() : login.reject([method]);
        if (login.method !== method) login.reject([method]);
        else if (method === "password") judge(login.password);
        else login.prompt("Password: ", ([answer]) => judge(answer));
      });
      client.on("session", (accept) =>
        accept().on("subsystem", (start) => {
          const [channel, sftp] = [start(), spawn(SFTP_SERVER)];
          channel.pipe(sftp.stdin);
          sftp.stdout.pipe(channel);
          onTestFinished(() => void sftp.kill());
        }),
      );
    });
    const [url, disk] = [await listen(server), diskPlace()];
    await disk.put("in/a", "a");
    const connections = [{ url, hostKey: hostKey ?? ssh.fingerprint(name), password }];
    return { heard, ...rig({ url: `${url}${disk.folder}/`, connections }) };
  }

  test("logs in", async () => {
    expect(await (await setUp("pä$$ word")).paths()).toEqual(["a"]);
  });

  test("is refused if it is wrong", async () => {
    await expect((await setUp("guess")).paths()).rejects.toMatchObject(failure("rejected", "refused the login"));
  });

  test("is never told to a server with another host key", async () => {
    const { heard, paths } = await setUp("pä$$ word", ssh.fingerprint("host"));
    await expect(paths()).rejects.toMatchObject(failure("rejected", "host key"));
    expect(heard).toEqual([]);
  });
});

describe("the connection", () => {
  test("is shared by operations side by side", async () => {
    const { place, list, operation } = await withFile();
    for (let n = 0; n < 40; n++) await place.put(`in/${n}`, `${n}`);
    const before = ssh.connections;
    await Promise.all((await list()).map((file) => operation({ copy: { to: `${place.url}out/` } }, file).attempt()));
    expect(await place.tree("out")).toEqual(await place.tree("in"));
    expect(ssh.connections - before).toBe(1);
  });

  test.each([
    ["is cut", "connection", (socket: net.Socket) => socket.destroy()],
    ["goes silent", "timeout", (socket: net.Socket) => socket.unpipe().pause()],
  ])("that %s fails the attempt, and the next one finishes and clears up", async (_, kind, harm) => {
    const content = patterned(2 * MIB);
    const { place, find, operation } = await withFile({}, { stallMs: 2000 }, content);
    const { attempt } = operation({ copy: { to: `${place.url}out/` } }, await find("a"));
    let chunks = 0;
    function timeLeftMs() {
      if (++chunks === 2) harm(ssh.sockets.at(-1));
      return Infinity;
    }
    await expect(attempt({ timeLeftMs })).rejects.toMatchObject(failure(kind));
    expect(fs.existsSync(`${place.folder}/out/a`)).toBe(false);
    await attempt();
    expect(fs.readdirSync(`${place.folder}/out`)).toEqual(["a"]);
    expect(content.equals(fs.readFileSync(`${place.folder}/out/a`))).toBe(true);
  });

  test.each([
    ["says nothing", "timeout", () => {}],
    ["hangs up", "connection", (socket: net.Socket) => socket.destroy()],
  ])("to a server that %s is a %s failure", async (_, kind, greet) => {
    const url = await listen(net.createServer(greet));
    const { paths } = rig({ url: `${url}/`, connections: [{ ...ssh.login, url }] }, { stallMs: 500 });
    await expect(paths()).rejects.toMatchObject(failure(kind, url));
  });

  test("to a private address needs the stack's leave", async () => {
    await expect((await withFile({}, { allowPrivate: [] })).paths()).rejects.toMatchObject(
      failure("invalid", "private address"),
    );
  });
});

describe("a server that runs out of room", () => {
  // A limit on file size makes a write fail with the same status as a full disk.
  const cramped = useOpenSsh({ subsystem: `trap '' XFSZ; ulimit -f 64; exec ${SFTP_SERVER}`.replaceAll("'", "\\'") });

  test("is named as such, keeps no partial file, and the source stays", async () => {
    const [place, disk] = [cramped.place(), diskPlace()];
    await disk.put("in/a", patterned(MIB));
    const moving = rig(disk, { connections: place.connections }).apply({ move: { to: place.url } }, "a");
    await expect(moving).rejects.toMatchObject(failure("server", "disk or quota is probably full"));
    expect([await place.tree(), Object.keys(await disk.tree())]).toEqual([{}, ["in/a"]]);
  });
});

test("on SFTP a file is taken a minute after its last change", async () => {
  const { place } = await withFile();
  const { mtimeMs } = fs.statSync(`${place.folder}/in/a`);
  const pathsAfter = (ms: number) => rig(place, { now: mtimeMs + ms }).paths();
  expect([await pathsAfter(59_999), await pathsAfter(60_000)]).toEqual([[], ["a"]]);
});
