// The packs that a site may run: those that its admin has installed, now or in an earlier run.

import { hex } from "../base/bytes.ts";
import type { Kernels } from "../log/replay/replay.ts";
import { type Bundle, decodeBundle } from "../pack/bundle.ts";
import type { Write } from "../store/driver.ts";
import { addBundle, type Store } from "../store/store.ts";
import { Kernel } from "../world/kernel.ts";

export class Packs {
  private readonly store: Store;
  private readonly bundles = new Map<string, Bundle>();
  private readonly made = new Map<string, Kernel>();

  constructor(store: Store) {
    this.store = store;
  }

  async install(bundle: Bundle): Promise<void> {
    if (!(await this.store.bundle(bundle.digest))) await this.store.commit([], [this.add(bundle)]);
    this.bundles.set(hex(bundle.digest), bundle);
  }

  /** Installs it with the commit that gets the write. */
  add(bundle: Bundle): Write {
    this.bundles.set(hex(bundle.digest), bundle);
    return addBundle(bundle);
  }

  /** One that has been installed or loaded. */
  bundle(digest: Uint8Array): Bundle | undefined {
    return this.bundles.get(hex(digest));
  }

  /** Makes these available to `kernels`, if they are installed. */
  async load(digests: Uint8Array[]): Promise<void> {
    for (const digest of digests) {
      const bytes = this.bundles.has(hex(digest)) ? undefined : await this.store.bundle(digest);
      if (bytes) this.bundles.set(hex(digest), decodeBundle(bytes));
    }
  }

  /** One instance for each pack, made when it is first needed. */
  readonly kernels: Kernels = (digest) => {
    const key = hex(digest);
    const bundle = this.bundles.get(key);
    if (bundle && !this.made.has(key)) this.made.set(key, new Kernel(bundle));
    return this.made.get(key);
  };
}
