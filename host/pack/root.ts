import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { packageRoot } from "../base/paths.ts";

export { packageRoot };

/** Such as `orix-edge 0.1.0`. */
export function packageVersion(): string {
  const { name, version } = JSON.parse(readFileSync(join(packageRoot, "package.json"), "utf8"));
  return `${name} ${version}`;
}

export const PACK_FILE = "pack.axion";

export function builtInPath(name: string): string {
  return join(packageRoot, "packs", name, PACK_FILE);
}

export function builtInNames(): string[] {
  return readdirSync(join(packageRoot, "packs")).filter((name) => existsSync(builtInPath(name)));
}
