// The site's worlds as they are now: its own, and those of the logs that it replicates.

import { setImmediate } from "node:timers/promises";
import { Malformed } from "../../base/cbor-reader.ts";
import { HttpError } from "../../base/http-server.ts";
import { type Charge, rateLimiter } from "../../base/rate-limiter.ts";
import { LogFault } from "../../log/fault.ts";
import type { LiveWorld } from "../../runtime/gateway/live-world.ts";
import type { PluginContext } from "../../runtime/plugin.ts";
import { Replica } from "../../runtime/replica.ts";
import type { LogRecord, Store } from "../../store/store.ts";
import { Names } from "../../world/names.ts";
import type { World } from "../../world/world.ts";
import { RESTORED_AT_ONCE, ROWS_A_TURN, SEAL_EVERY_MS, SEALS_BURST, TURN_MS } from "./limits.ts";

/** It lasts only for the call that it is given to. */
export interface WorldView {
  name: string;
  world: World;
  names: Names;
  /** If this site runs it. */
  liveWorld?: LiveWorld;
}

interface VisitOptions {
  /** Takes each world whose state cannot be had. By default, that is an error. */
  onUnreadable?(name: string, reason: string): void;
  /** A replica need not catch up with the store first. */
  mayBeOld?: boolean;
}

/** A replica that is replayed from the store, or with `fault`, why the log's frames cannot be. */
interface Restored {
  replica: Replica;
  fault?: string;
}

function refuse(name: string, reason: string): never {
  throw new HttpError(503, `${name}: ${reason}`);
}

export class Worlds {
  private readonly context: PluginContext;
  /** For the logs that the hub has not heard since it started, or that another hub owns. */
  private readonly restored = new Map<string, Restored>();
  private readonly chargeSeal: Charge;

  constructor(context: PluginContext) {
    this.context = context;
    this.chargeSeal = rateLimiter(SEALS_BURST, 1000 / SEAL_EVERY_MS, () => context.clock.steadyMs());
  }

  async has(name: string): Promise<boolean> {
    return (await this.context.store.logs(name)).length > 0;
  }

  private inMemory(name: string): WorldView | undefined {
    const liveWorld = this.context.gateway.liveWorld(name);
    if (liveWorld) return { name, liveWorld, world: liveWorld.world, names: liveWorld.recorder.roster.names };
    const world = this.context.hub.worldOf(name);
    return world && { name, world, names: new Names(name) };
  }

  private forget(name: string): void {
    this.restored.get(name)?.replica.dispose();
    this.restored.delete(name);
  }

  private async restore(record: LogRecord): Promise<Restored> {
    const { packs, store } = this.context;
    const kept = this.restored.get(record.device);
    if (kept?.replica.record.serial === record.serial && kept.replica.record.frames === record.frames) return kept;
    const replica = new Replica(record, packs.kernels);
    // A segment can be a million readings, and SQLite answers without giving ingest a turn.
    const frames: Store["frames"] = (...page) => setImmediate().then(() => store.frames(...page));
    let fault: string | undefined;
    try {
      await packs.load(await store.packs(record));
      await replica.catchUp({ ...store, frames }, record);
    } catch (error) {
      replica.dispose();
      const { message } = error as Error;
      // Only damage is remembered. Any other error may pass, so the next request tries again.
      if (!(error instanceof LogFault || error instanceof Malformed))
        return { replica, fault: `Its log cannot be read (${message}). Check the store, and try again.` };
      fault = `Its log cannot be replayed (${message}). Verify it, or restore a backup.`;
    }
    this.forget(record.device);
    this.restored.set(record.device, { replica, fault });
    return { replica, fault };
  }

  /** Across a network, a small log's time goes in waiting for the database, so several wait together. */
  private async restoreAhead(names: string[], newest: Map<string, LogRecord>): Promise<void> {
    if (!this.context.store.sharing) return;
    const cold = names.filter((name) => !this.restored.has(name) && !this.inMemory(name));
    await Promise.all(cold.map((name) => this.restore(newest.get(name)!)));
  }

  private async newestLogs(names: string[]): Promise<Map<string, LogRecord>> {
    const records = await this.context.store.logs(names.length === 1 ? names[0] : undefined);
    return new Map(records.map((record) => [record.device, record]));
  }

  async each(names: string[], visit: (view: WorldView) => void, options: VisitOptions = {}): Promise<void> {
    const { onUnreadable = refuse, mayBeOld } = options;
    let turnMs = performance.now();
    let newest: Map<string, LogRecord> | undefined;
    for (const [i, name] of names.entries()) {
      const view = this.inMemory(name);
      if (view) {
        this.forget(name);
        visit(view);
      } else {
        newest ??= await this.newestLogs(names);
        if (!this.restored.has(name)) await this.restoreAhead(names.slice(i, i + RESTORED_AT_ONCE), newest);
        const { replica, fault } = (mayBeOld && this.restored.get(name)) || (await this.restore(newest.get(name)!));
        if (replica.world) visit({ name, world: replica.world, names: new Names(name) });
        else onUnreadable(name, fault ?? "Its log has just changed. Try again.");
      }
      if (performance.now() - turnMs < TURN_MS) continue;
      await setImmediate();
      turnMs = performance.now();
    }
  }

  /** As `each`, but once for each `ROWS_A_TURN` of a world's entities, from the index `first`. */
  async eachSlice(
    names: string[],
    visit: (view: WorldView, first: number) => void,
    onUnreadable: VisitOptions["onUnreadable"],
  ): Promise<void> {
    for (let first = 0, left = names; left.length > 0; first += ROWS_A_TURN) {
      const larger: string[] = [];
      const visitSlice = (view: WorldView): void => {
        visit(view, first);
        if (view.world.used > first + ROWS_A_TURN) larger.push(view.name);
      };
      await this.each(left, visitSlice, { onUnreadable, mayBeOld: first > 0 });
      left = larger;
      await setImmediate();
    }
  }

  /** Puts the newest readings of these worlds in stored frames, for each that has not used up its allowance of seals. */
  async seal(names: string[]): Promise<void> {
    const { gateway, committer } = this.context;
    if (!committer.isWorking) return;
    const open = names.flatMap((name) => {
      const world = gateway.liveWorld(name)?.world;
      return world && !world.isSealed && !world.trap && this.chargeSeal(name, 1) === 0 ? [world] : [];
    });
    for (const world of open) world.seal();
    if (open.length > 0) await committer.flush();
  }
}
