import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import net from "node:net";
import os from "node:os";
import { afterAll, beforeAll } from "vitest";
import { diskPlace } from "../files/places.ts";

const SSHD = "/usr/sbin/sshd";

/** Runs OpenSSH's own server on loopback, for the current user and the tests of one file. */
export function useOpenSsh({ subsystem = "internal-sftp" } = {}) {
  const home = fs.mkdtempSync(`${os.tmpdir()}/mulligan-sshd-`);
  const sessions = new Set<ReturnType<typeof spawn>>();
  // As under inetd, each connection gets a server of its own, so there is no race for a port.
  const listener = net.createServer({ pauseOnConnect: true }, (socket) => {
    ssh.connections++;
    const sshd = spawn(SSHD, ["-i", "-f", `${home}/config`, "-E", `${home}/log`], {
      stdio: ["pipe", "pipe", "ignore"],
    });
    socket.setNoDelay().pipe(sshd.stdin);
    sshd.stdout.pipe(socket);
    for (const stream of [socket, sshd.stdin]) stream.on("error", () => socket.destroy());
    socket.on("close", () => sshd.stdin.destroy());
    sshd.on("exit", () => sessions.delete(sshd));
    sessions.add(sshd);
    ssh.sockets.push(socket);
  });

  function makeKey(name: string, type = "ed25519", passphrase = "") {
    execFileSync("ssh-keygen", ["-q", "-t", type, "-N", passphrase, "-f", `${home}/${name}`]);
    return fs.readFileSync(`${home}/${name}`, "utf8");
  }

  const ssh = {
    connections: 0,
    sockets: [] as net.Socket[],
    origin: "",
    login: { url: "", hostKey: "", privateKey: "" },
    makeKey,
    authorize: (name: string) => fs.appendFileSync(`${home}/authorized`, fs.readFileSync(`${home}/${name}.pub`)),
    fingerprint: (name: string) =>
      execFileSync("ssh-keygen", ["-lf", `${home}/${name}.pub`], { encoding: "utf8" }).split(" ")[1],
    place(login: object = {}) {
      const disk = diskPlace();
      return { ...disk, url: `${ssh.origin}${disk.folder}/`, connections: [{ ...ssh.login, ...login }] };
    },
  };

  beforeAll(async () => {
    if (!fs.existsSync(SSHD)) throw new Error("These tests need OpenSSH's server: apt-get install openssh-server");
    // sshd will not run as root without this, and the package leaves it to the service to make.
    if (process.getuid() === 0) fs.mkdirSync("/run/sshd", { recursive: true });
    makeKey("host");
    makeKey("host-ecdsa", "ecdsa");
    const privateKey = makeKey("user");
    ssh.authorize("user");
    const config = [
      `HostKey ${home}/host`,
      `HostKey ${home}/host-ecdsa`,
      `AuthorizedKeysFile ${home}/authorized`,
      "StrictModes no",
      "PasswordAuthentication no",
      "KbdInteractiveAuthentication no",
      `Subsystem sftp ${subsystem}`,
    ];
    fs.writeFileSync(`${home}/config`, config.join("\n"));
    await once(listener.listen(0, "127.0.0.1"), "listening");
    ssh.origin = `sftp://${os.userInfo().username}@127.0.0.1:${listener.address().port}`;
    ssh.login = { url: ssh.origin, hostKey: ssh.fingerprint("host"), privateKey };
  });

  afterAll(() => {
    listener.close();
    for (const socket of ssh.sockets) socket.destroy();
    for (const sshd of sessions) sshd.kill();
    fs.rmSync(home, { recursive: true });
  });

  return ssh;
}
