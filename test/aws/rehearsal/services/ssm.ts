import { arn } from "../template.ts";
import { type AwsRequest, json, jsonError, jsonRefusal, readJsonCall, type Service } from "./service.ts";

const PAGE = 10;

/** Parameter Store, as strict as its reference is. */
export class Ssm implements Service {
  readonly refusal = jsonRefusal;
  readonly parameters = new Map<string, { Value: string; Type: string }>();

  read(request: AwsRequest) {
    const { name, input } = readJsonCall(request);
    const paths: string[] = input.Names ?? [input.Name ?? input.Path];
    return {
      name,
      needs: paths.map((path) => ({ action: `ssm:${name}`, resource: arn("ssm", `parameter${path}`) })),
      perform: async () =>
        paths.length > 0 && paths.length <= PAGE && paths.every((path) => /^(\/[\w.-]+)+$/.test(path))
          ? this[name](input)
          : jsonError("ValidationException", "A call takes 1 to 10 well-formed names."),
    };
  }

  PutParameter({ Name, Value, Type, Overwrite, Tier = "Standard" }) {
    if (!Value || Buffer.byteLength(Value) > (Tier === "Standard" ? 4096 : 8192) || /\{\{.*\}\}/s.test(Value)) {
      return jsonError("ValidationException", "The value is empty or too long, or nests another parameter.");
    }
    if (this.parameters.has(Name) && !Overwrite) return jsonError("ParameterAlreadyExists", Name);
    this.parameters.set(Name, { Value, Type });
    return json({ Version: 1 });
  }

  DeleteParameter({ Name }) {
    return this.parameters.delete(Name) ? json({}) : jsonError("ParameterNotFound", Name);
  }

  GetParameters({ Names, WithDecryption }) {
    const found = Names.filter((name) => this.parameters.has(name));
    const InvalidParameters = Names.filter((name) => !this.parameters.has(name));
    return json({ Parameters: found.map((name) => this.show(name, WithDecryption)), InvalidParameters });
  }

  GetParametersByPath({ Path, WithDecryption, NextToken = "0" }) {
    const names = [...this.parameters.keys()].filter((name) => name.startsWith(`${Path}/`));
    const end = Number(NextToken) + PAGE;
    const Parameters = names.slice(Number(NextToken), end).map((name) => this.show(name, WithDecryption));
    return json({ Parameters, NextToken: end <= names.length ? String(end) : undefined });
  }

  private show(Name: string, decrypt: boolean) {
    const { Value, Type } = this.parameters.get(Name);
    return { Name, Type, Value: Type === "SecureString" && !decrypt ? "ciphertext" : Value };
  }
}
