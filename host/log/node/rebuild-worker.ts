// The thread that rebuild.ts starts.

import { serveCalls } from "../../base/rpc.ts";
import { buildBundle } from "../../pack/build.ts";
import type { Bundle } from "../../pack/bundle.ts";
import { linkSources } from "../../pack/sources.ts";

async function rebuild(sources: Bundle["sources"]): Promise<{ digest: Uint8Array } | { mistake: string }> {
  try {
    return { digest: (await buildBundle(linkSources(sources))).digest };
  } catch (error) {
    return { mistake: (error as Error).message };
  }
}

export type RebuildApi = { rebuild: typeof rebuild };
serveCalls({ rebuild });
