import { type ErrorKind, Failure } from "../../../values/failure.ts";
import { type Location, showLocation } from "../../../values/location.ts";

export interface S3Error extends Error {
  code?: string;
  $metadata?: { httpStatusCode?: number; attempts?: number };
}

const BY_NAME: Record<string, [ErrorKind, string?]> = {
  NoSuchBucket: ["not_found", "there is no such bucket"],
  SlowDown: ["rate_limited"],
  TimeoutError: ["timeout", "S3 does not answer"],
  RequestTimeout: ["timeout"],
  InternalError: ["server"],
  InvalidObjectState: ["rejected", "it is archived, and must be restored first"],
  KeyTooLongError: ["invalid"],
  CredentialsProviderError: ["rejected", "no AWS credentials were found"],
};

const BY_STATUS: Record<number, [ErrorKind, string?]> = {
  403: ["rejected", "access is denied"],
  404: ["not_found", "there is no such file"],
  408: ["timeout"],
  409: ["conflict"],
  412: ["conflict", "it has changed since it was selected"],
  429: ["rate_limited"],
  502: ["connection"],
  // S3 throttles with this, and the answer to a HEAD has no body that could say SlowDown.
  503: ["rate_limited", "S3 asks to slow down"],
  504: ["timeout"],
};

export function statusOf(error: S3Error): number | undefined {
  return error.$metadata?.httpStatusCode;
}

/** A condition failed or another writer came between, perhaps an earlier try of this very request. */
export function unlessRaced(error: S3Error): null {
  if (statusOf(error) === 412 || ["ConditionalRequestConflict", "NoSuchUpload"].includes(error.name)) return null;
  throw error;
}

export function cannot(verb: string, location: Location): (error: S3Error) => never {
  return (error) => {
    const [kind, cause = error.message] = classify(error);
    const status = statusOf(error);
    // The SDK makes up these names when S3 gave none.
    const name = status && !/^(\d+|Unknown|Error|NotFound)/.test(error.name) ? ` (${error.name})` : "";
    throw new Failure(kind, `Cannot ${verb} ${showLocation(location)}: ${cause}${name}`, { status });
  };
}

function classify(error: S3Error): [ErrorKind, string?] {
  const status = statusOf(error);
  // The SDK also gives the name TimeoutError to a reset.
  if (error.code && error.code !== "ETIMEDOUT" && !status) return ["connection", `no connection to S3 (${error.code})`];
  if (error.message === "Region is missing") return ["invalid", "no AWS region is set. Set AWS_REGION"];
  const known = BY_NAME[error.name] ?? BY_STATUS[status ?? 0];
  if (known) return known;
  if (status === undefined) return ["connection"];
  return [status >= 300 && status < 500 ? "rejected" : "server"];
}
