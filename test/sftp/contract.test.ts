import { describe } from "vitest";
import { storeContract } from "../files/store-contract.ts";
import { treeContract } from "../files/tree-contract.ts";
import { useOpenSsh } from "./openssh.ts";

describe("OpenSSH", () => {
  const ssh = useOpenSsh();
  storeContract(ssh.place);
  treeContract(ssh.place);
});

describe("a server with no extensions", () => {
  const ssh = useOpenSsh({ subsystem: "internal-sftp -P posix-rename,fsync,hardlink,statvfs,fstatvfs" });
  storeContract(ssh.place);
});
