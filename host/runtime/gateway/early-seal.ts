// A frame that its timer seals needs a commit of its own. So where messages come seldom, the frame is sealed with the
// last one that is expected before that timer, and shares its commit. This depends on arrivals alone, never on commits.

import type { World } from "../../world/world.ts";

export class EarlySeal {
  private frame = -1;
  private firstMs = 0;
  private gaps = 0;

  /** After each message that the world has taken. `quietMs` is the longest that a frame stays open, or 0. */
  onMessage(world: World, steadyMs: number, quietMs: number): void {
    if (quietMs === 0 || world.isSealed) return;
    if (world.frames !== this.frame) {
      this.frame = world.frames;
      this.firstMs = steadyMs;
      this.gaps = 0;
      return;
    }
    const ageMs = steadyMs - this.firstMs;
    if (ageMs + ageMs / ++this.gaps > quietMs) world.seal();
  }
}
