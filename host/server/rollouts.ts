// Gives a running site its roll-outs.

import { Rollouts } from "../plugins/rollouts/rollouts.ts";
import type { Site } from "../runtime/site.ts";

export function serveRollouts(site: Site): Rollouts {
  const { store, clock, onNotice } = site.options;
  return new Rollouts({
    store,
    clock,
    onNotice,
    committer: site.committer,
    packs: site.packs,
    mail: site.below,
    makeImage: async (...packs) => (await import("../../firmware-sim/update/image.ts")).makeImage(...packs),
    isLeader: () => site.peers.isLeader,
    isLinked: () => site.options.bus.isUp,
  });
}
