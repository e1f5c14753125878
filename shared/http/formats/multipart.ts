import { Failure } from "../../values/failure.ts";
import type { Json, JsonObject } from "../../values/json.ts";
import { groupFields } from "./form.ts";

/** Like a form. A part that is a file becomes `{ filename, contentType, size, base64 }`. */
export async function parseMultipart(bytes: Uint8Array, contentType: string): Promise<JsonObject> {
  const form = await new Response(bytes, { headers: { "content-type": contentType } }).formData().catch(() => {
    throw new Failure("invalid", "not a valid multipart form: it is cut short, or its boundary does not match");
  });
  const fields: [string, Json][] = [];
  for (const [name, part] of form) {
    if (typeof part === "string") {
      fields.push([name, part]);
    } else {
      const base64 = Buffer.from(await part.arrayBuffer()).toString("base64");
      fields.push([name, { filename: part.name, contentType: part.type, size: part.size, base64 }]);
    }
  }
  return groupFields(fields);
}
