import { Failure } from "./failure.ts";
import { type Location, showLocation } from "./location.ts";

export function fileGone(file: Location): Failure {
  const hint = file.path.includes("\uFFFD") ? ", or its name is not UTF-8" : "";
  return new Failure("not_found", `${showLocation(file)} is gone${hint}`);
}

export function fileChanged(file: Location): Failure {
  return new Failure("conflict", `${showLocation(file)} has changed since it was selected, and was left as it is`);
}
