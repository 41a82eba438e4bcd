import { homedir } from "node:os";
import { join } from "node:path";

/** The folder of the user's vault and cache. */
export function orixHome(): string {
  return process.env.ORIX_HOME || join(homedir(), ".orix");
}
