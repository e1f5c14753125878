/** Ends a command with exit code 1. `advice` says what to do next. */
export class Problem extends Error {
  constructor(
    message: string,
    readonly advice?: string,
  ) {
    super(message);
  }
}

/** The command line itself is wrong: exit code 2. */
export class Misuse extends Problem {}
