// A hub and a broker on loopback, with a store that lasts as long as they do: for the demo and for trying firmware.

import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { openSqlite } from "../../store/sqlite.ts";
import type { Store } from "../../store/store.ts";
import { startBroker } from "../../sync/embedded.ts";
import { systemClock } from "../../sync/link.ts";
import { connectMqtt } from "../../sync/mqtt.ts";
import { Hub, type HubOptions } from "./hub.ts";

export interface LocalHub {
  url: string;
  hub: Hub;
  store: Store;
  close(): Promise<void>;
}

export async function startLocalHub(
  options: Pick<HubOptions, "bundles" | "keyOf" | "onNotice"> & Partial<Pick<HubOptions, "clock">>,
): Promise<LocalHub> {
  const folder = mkdtempSync(join(tmpdir(), "orix-hub-"));
  const store = openSqlite(join(folder, "hub.sqlite"));
  const broker = await startBroker();
  const link = connectMqtt(broker.url);
  const hub = new Hub({ store, link, clock: systemClock, ...options });
  await hub.start();
  await hub.ready;
  async function close(): Promise<void> {
    await link.close();
    await hub.idle();
    await broker.close();
    await store.close();
    rmSync(folder, { recursive: true });
  }
  return { url: broker.url, hub, store, close };
}
