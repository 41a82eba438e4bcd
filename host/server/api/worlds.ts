// The site's worlds as they are now: its own, and those of the logs that it replicates.

import { setImmediate } from "node:timers/promises";
import { Malformed } from "../../base/cbor-reader.ts";
import { LogFault } from "../../log/fault.ts";
import type { LiveWorld } from "../../runtime/gateway/live-world.ts";
import { Replica } from "../../runtime/replica.ts";
import type { Site } from "../../runtime/site.ts";
import type { LogRecord, Store } from "../../store/store.ts";
import { readLogNames } from "../../store/store.ts";
import { Names } from "../../world/names.ts";
import type { World } from "../../world/world.ts";
import { RESTORED_AT_ONCE, ROWS_A_TURN, TURN_MS } from "./limits.ts";

export interface View {
  name: string;
  world: World;
  names: Names;
  /** If this site runs it. */
  liveWorld?: LiveWorld;
}

export class Worlds {
  private readonly site: Site;
  /** For the logs that the hub has not heard since it started, or that another hub owns. */
  private readonly resting = new Map<string, Replica>();
  private readonly sealedMs = new Map<string, number>();

  constructor(site: Site) {
    this.site = site;
  }

  names(): Promise<string[]> {
    return readLogNames(this.site.context.store);
  }

  async has(name: string): Promise<boolean> {
    return (await this.site.context.store.logs(name)).length > 0;
  }

  liveWorld(name: string): LiveWorld | undefined {
    return this.site.context.gateway.liveWorld(name);
  }

  /** The world's time now, if this site runs it and its log keeps up. */
  liveWorldMs(name: string): number | undefined {
    return this.site.context.committer.isWorking ? this.liveWorld(name)?.worldMs : undefined;
  }

  private running(name: string): View | undefined {
    const liveWorld = this.liveWorld(name);
    if (liveWorld) return { name, liveWorld, world: liveWorld.world, names: liveWorld.recorder.roster.names };
    const world = this.site.context.hub.worldOf(name);
    return world && { name, world, names: new Names(name) };
  }

  private async restore(name: string, record: LogRecord): Promise<Replica> {
    const { packs, store } = this.site.context;
    const kept = this.resting.get(name);
    if (kept?.record.serial === record.serial && kept.record.frames === record.frames) return kept;
    await packs.load(await store.packs(record));
    const replica = new Replica(record, packs.kernels);
    // A segment can be a million readings, and SQLite answers without giving ingest a turn.
    const frames: Store["frames"] = (...page) => setImmediate().then(() => store.frames(...page));
    await replica.catchUp({ ...store, frames }, record).catch((error) => {
      replica.dispose();
      // A damaged log's alarms are still listed, and verifying it names the fault. Any other error may pass.
      if (!(error instanceof LogFault || error instanceof Malformed)) throw error;
    });
    this.resting.get(name)?.dispose();
    this.resting.set(name, replica);
    return replica;
  }

  /** Across a network, a small log's time goes in waiting for the database, so several wait together. */
  private async restoreAhead(names: string[], newest: Map<string, LogRecord>): Promise<void> {
    if (!this.site.context.store.sharing) return;
    const cold = names.filter((name) => !this.resting.has(name) && !this.running(name));
    await Promise.all(cold.map((name) => this.restore(name, newest.get(name)!)));
  }

  private async newestLogs(names: string[]): Promise<Map<string, LogRecord>> {
    const records = await this.site.context.store.logs(names.length === 1 ? names[0] : undefined);
    return new Map(records.map((record) => [record.device, record]));
  }

  /** A view lasts only for the call. A log that cannot be replayed is left out. */
  async each(names: string[], look: (view: View) => void, { mayBeOld = false } = {}): Promise<void> {
    let turnMs = performance.now();
    let newest: Map<string, LogRecord> | undefined;
    for (const [i, name] of names.entries()) {
      const view = this.running(name);
      if (view) {
        this.resting.get(name)?.dispose();
        this.resting.delete(name);
        look(view);
      } else {
        newest ??= await this.newestLogs(names);
        if (!this.resting.has(name)) await this.restoreAhead(names.slice(i, i + RESTORED_AT_ONCE), newest);
        const { world } = (mayBeOld && this.resting.get(name)) || (await this.restore(name, newest.get(name)!));
        if (world) look({ name, world, names: new Names(name) });
      }
      if (performance.now() - turnMs < TURN_MS) continue;
      await setImmediate();
      turnMs = performance.now();
    }
  }

  /** As `each`, but once for each `ROWS_A_TURN` of a world's entities, from the index `first`. */
  async eachSlice(names: string[], look: (view: View, first: number) => void): Promise<void> {
    for (let first = 0, left = names; left.length > 0; first += ROWS_A_TURN) {
      const larger: string[] = [];
      const lookOn = (view: View): void => {
        look(view, first);
        if (view.world.used > first + ROWS_A_TURN) larger.push(view.name);
      };
      await this.each(left, lookOn, { mayBeOld: first > 0 });
      left = larger;
      await setImmediate();
    }
  }

  /** Puts the world's newest readings where history can see them, unless that was done within `everyMs`. */
  async seal(name: string, everyMs = 0): Promise<void> {
    const { committer } = this.site.context;
    const world = this.liveWorld(name)?.world;
    if (!world || world.isSealed || !committer.isWorking) return;
    if (performance.now() - (this.sealedMs.get(name) ?? Number.NEGATIVE_INFINITY) < everyMs) return;
    this.sealedMs.set(name, performance.now());
    world.seal();
    await committer.flush();
  }
}
