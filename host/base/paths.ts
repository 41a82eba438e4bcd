import { join, resolve } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";

/** The folder of this package, whether it runs from source or from dist. */
export const packageRoot = resolve(
  fileURLToPath(import.meta.url),
  import.meta.url.endsWith(".ts") ? "../../.." : "../../../..",
);

/** A path under dist/host. Workers run the built files, even where their owner runs from source. */
export function built(path: string): URL {
  return pathToFileURL(join(packageRoot, "dist", "host", path));
}
