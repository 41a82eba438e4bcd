// The alarm `store_failing` is sent while it cannot be stored. If the server ends before the store works again, an
// empty file, which even a full disk takes, tells the next one to clear it.

import { existsSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { STORE_FAILING } from "../../runtime/alarms/store-failure-alarm.ts";
import type { Context } from "../../runtime/context.ts";
import { siteEvent } from "../../runtime/outbox/items.ts";
import type { Plugin } from "../../runtime/plugin.ts";

const MARKER_FILE = "store-failing";

export function failureMarker({ name, clock, alarms, committer, onNotice }: Context, folder: string): Plugin {
  const path = join(folder, MARKER_FILE);
  function mark(isFailing: boolean): void {
    try {
      if (isFailing) writeFileSync(path, "");
      else rmSync(path, { force: true });
    } catch (error) {
      onNotice({ kind: "failure", cause: "store", subject: path, reason: (error as Error).message });
    }
  }
  return {
    async beforeStart(): Promise<void> {
      if (!existsSync(path)) return;
      const cleared = siteEvent(name, STORE_FAILING.rule, "cleared", "The store works again.", clock.utcMs());
      // One that did reach the store is cleared like any other.
      committer.add({ items: alarms.isOn(STORE_FAILING) ? [] : [cleared], after: [() => mark(false)] });
    },
    onFailSafe(): void {
      mark(true);
      committer.afterCommit(() => mark(false));
    },
  };
}
