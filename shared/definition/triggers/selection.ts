import * as z from "zod";

const glob = z.string().min(1);
const globs = z.union([glob, z.array(glob)]).transform((value) => [value].flat());

/** The fields of a trigger that takes files from a folder. */
export const selection = {
  from: z.string().describe("The folder: s3://bucket/prefix/, sftp://user@host/path/ or file:///dir/."),
  match: globs
    .refine((list) => list.length > 0, "needs at least one glob")
    .prefault("**")
    .describe("Globs over the path below from. A file must match one."),
  exclude: globs.prefault([]).describe("Globs of files to leave alone."),
};
