/** Input or a check was refused. The message gives the place, the cause and the remedy; a command exits with 1. */
export class OrixError extends Error {
  override name = "OrixError";
}

/** A command or function was called wrongly; a command exits with 2. */
export class UsageError extends OrixError {
  override name = "UsageError";
}
