import { Failure } from "../../../values/failure.ts";

/** The statuses of SFTP version 3. It has none for a full disk or a name that is taken: both are `FAILURE`. */
export const STATUS = { EOF: 1, NO_SUCH_FILE: 2, PERMISSION_DENIED: 3, FAILURE: 4, UNSUPPORTED: 8 } as const;

export interface SftpError extends Error {
  code?: number;
}

/** Turns an expected status into null. */
export function unless(status: number): (error: SftpError) => null {
  return (error) => {
    if (error.code === status) return null;
    throw error;
  };
}

/** `likely` is the usual cause of a bare failure of this request. */
export function cannot(verb: string, url: string, likely?: string): (error: SftpError) => never {
  return (error) => {
    if (error instanceof Failure) throw error;
    const what = `Cannot ${verb} ${url}`;
    switch (error.code) {
      case undefined:
        throw new Failure("connection", `${what}: the connection was lost`);
      case STATUS.NO_SUCH_FILE:
        throw new Failure("not_found", `${what}: there is no such file or folder`);
      case STATUS.PERMISSION_DENIED:
        throw new Failure("rejected", `${what}: permission is denied`);
      case STATUS.UNSUPPORTED:
        throw new Failure("rejected", `${what}: the server does not support that`);
      default:
        throw new Failure("server", `${what}: the server says "${error.message}"${likely ? `. ${likely}` : ""}`);
    }
  };
}
