import { onTestFinished } from "vitest";
import { createFileStores } from "../../shared/adapters/files/file-stores.ts";
import type { Automation } from "../support/automation.ts";
import { setUp, type TestOptions } from "../support/server.ts";
import { diskPlace } from "./places.ts";

/** A server and a folder on disk, with `in/` holding the given files, each of which contains its name. */
export async function setUpFiles(
  names: string[] = [],
  { quietMs = 0, ...options }: TestOptions & { quietMs?: number } = {},
) {
  const disk = diskPlace();
  const files = createFileStores({ disk: true, allowPrivate: "literal", quietMs });
  onTestFinished(() => files.close());
  const { server, remote } = await setUp({ overrides: { files }, ...options });
  const add = async (...more: string[]) => {
    for (const name of more) await disk.put(`in/${name}`, name);
  };
  await add("placeholder", ...names);
  await disk.remove("in/placeholder");
  return {
    server,
    remote,
    disk,
    add,
    from: `${disk.url}in/`,
    out: `${disk.url}out/`,
    /** A step that tells the remote the file's path. */
    tell: (more = {}) => server.step("tell", { http: { json: "{{ item.path }}" }, ...more }),
    told: () => remote.calls("/tell").map(({ json }) => json),
    /** Makes `tell` fail for good on these paths. */
    refuse: (...paths: string[]) => remote.on("/tell", ({ json }) => (paths.includes(json) ? 400 : 200)),
  };
}

/** Each run, oldest first, as its status and then its rows. */
export async function logOf(automation: Automation): Promise<string[][]> {
  const row = ({ step, file, status, error }) => `${step} ${file}: ${status === "failure" ? error.kind : status}`;
  const entry = async (run) => [run.status, ...(await automation.operations(run)).map(row).sort()];
  return Promise.all((await automation.runs()).map(entry));
}
