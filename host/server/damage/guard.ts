// Watches a server's store for damage, says when it must be salvaged, and keeps the alarm `store_damaged` true.

import { existsSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { repeat } from "../../base/retry.ts";
import type { Plugin, PluginContext } from "../../runtime/plugin.ts";
import { RESERVE_BYTES, ROOM_CHECK_MS } from "../../runtime/storage/limits.ts";
import type { OnDamage, StoreDamaged } from "../../store/driver.ts";
import { damageMarkerOf } from "../../store/sqlite/connection.ts";
import { diskOf } from "../config/location.ts";
import type { Config } from "../config/shape.ts";
import { isStoreLost, keptFolders, LOSSES_FILE, SALVAGED_FILE, STORE_FILE } from "../folder.ts";

const ALARM = { rule: "store_damaged" };

export class DamageGuard {
  /** Called when the server cannot go on with its store as it is. */
  onFatal = (_error?: StoreDamaged): void => {};
  private readonly config: Config;
  private readonly path: string;
  /** Whether an earlier server has had a store in this folder, which is then no longer there. */
  private wasLost: boolean;
  private error: StoreDamaged | undefined;
  /** The damage is not just in old history, so the site cannot run beside it. */
  private isVital = false;
  private hasSalvaged = false;
  private showAlarm = (): void => {};

  /** Before the folder is claimed, since its lock file is what shows that it has been used. */
  constructor(config: Config) {
    this.config = config;
    this.path = join(config.data, STORE_FILE);
    this.wasLost = !config.store && isStoreLost(config.data);
  }

  readonly onDamage: OnDamage = (error, isInHistory) => {
    this.error = error;
    this.isVital ||= !isInHistory;
    if (this.isVital || this.needsSalvage) this.onFatal(error);
    this.showAlarm();
  };

  private get hasRoom(): boolean {
    const bytes = statSync(this.path, { throwIfNoEntry: false })?.size ?? 0;
    return diskOf(this.config.data).freeBytes > bytes + Math.min(bytes, RESERVE_BYTES);
  }

  private get isDamaged(): boolean {
    return this.error !== undefined || (!this.config.store && existsSync(damageMarkerOf(this.path)));
  }

  /** PostgreSQL is never salvaged. Nor is old history while the disk has no room for a copy. */
  get needsSalvage(): boolean {
    if (this.config.store) return false;
    if (this.wasLost || existsSync(join(this.config.data, SALVAGED_FILE))) return true;
    return this.isDamaged && (this.isVital || this.hasRoom);
  }

  /** A start that has failed needed whatever it found damaged. */
  startFailed(): void {
    this.isVital ||= this.error !== undefined;
  }

  /** While the store is closed. */
  async salvage(): Promise<void> {
    await (await import("./replace.ts")).replaceDamaged(this.config, this.hasRoom);
    this.error = undefined;
    this.wasLost = this.isVital = false;
    this.hasSalvaged = true;
  }

  private get message(): string | undefined {
    if (this.config.store) return this.error?.message;
    if (this.isDamaged)
      return `${this.path} is damaged, and some history cannot be read. Make room for a copy of it, and it is salvaged.`;
    const kept = keptFolders(this.config.data).at(-1);
    if (!kept) return undefined;
    const note = join(kept, LOSSES_FILE);
    return existsSync(note) ? readFileSync(note, "utf8").trim() : `${kept} has a damaged store. Move it elsewhere.`;
  }

  /** For each start of the site. */
  plugin({ alarms, clock, cluster }: PluginContext): Plugin {
    let stopChecking: (() => void) | undefined;
    const check = (): void => {
      // Other processes leave a marker, and a file that is deleted while it is open gives no error at all.
      this.wasLost = !this.config.store && !statSync(this.path, { throwIfNoEntry: false })?.size;
      if (this.needsSalvage) this.onFatal();
      else this.showAlarm();
    };
    return {
      start: (): void => {
        const { hasSalvaged } = this;
        this.hasSalvaged = false;
        this.showAlarm = (): void => {
          // The salvage will tell more.
          if (this.needsSalvage) return;
          const { message } = this;
          if (message) alarms.raise({ ...ALARM, message });
          // Another hub may be the one that found it.
          else if (!cluster.isShared || !stopChecking) alarms.clear(ALARM);
        };
        if (hasSalvaged) alarms.clear(ALARM);
        this.showAlarm();
        stopChecking = repeat(clock, ROOM_CHECK_MS, check);
      },
      stop: (): void => {
        this.showAlarm = (): void => {};
        stopChecking?.();
      },
    };
  }
}
