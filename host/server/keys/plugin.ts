// Takes up each change to the vault, and to the keys that other hubs share, while the server runs.

import { unwatchFile, watchFile } from "node:fs";
import { vaultPaths } from "../../airlock/public.ts";
import { orixHome } from "../../base/home.ts";
import { Retry } from "../../base/retry.ts";
import { SerialQueue } from "../../base/serial-queue.ts";
import type { Plugin, PluginContext } from "../../runtime/plugin.ts";
import { KEYS_SIGNAL } from "../../store/keys.ts";
import { SHARE_RETRY_MS, VAULT_POLL_MS } from "../limits.ts";
import { type ServerKeyring, vaultStamp } from "./keyring.ts";

interface KeysOptions {
  keyring: ServerKeyring;
  /** The vault's, from when the keyring was read. */
  stamp: number | undefined;
  /** A key has been replaced or revoked. */
  onWithdrawn(): void;
  /** The keys are to be recorded in the site's signed tree. */
  onChanged(): void;
}

export function keysPlugin(context: PluginContext, { keyring, stamp, onWithdrawn, onChanged }: KeysOptions): Plugin {
  const { clock, cluster, hub, store, onNotice } = context;
  const { vault } = vaultPaths(orixHome());
  const [queue, retry] = [new SerialQueue(), new Retry(clock, SHARE_RETRY_MS)];
  /** A read that has not begun, which serves all who ask meanwhile. */
  let queued: Promise<void> | undefined;

  async function read(): Promise<void> {
    queued = undefined;
    retry.reset();
    try {
      const { isWithdrawn, isChanged } = await keyring.read();
      if (isWithdrawn) {
        hub.forgetKeys();
        onWithdrawn();
      }
      if (isChanged) onChanged();
    } catch (error) {
      const reason = `${(error as Error).message} Enrolments stay as they were.`;
      onNotice({ kind: "failure", cause: "vault", subject: vault, reason });
      // It may be the database that failed, and a revocation must still reach the other hubs.
      if (cluster.isShared) retry.schedule(refresh);
    }
  }
  function refresh(): Promise<void> {
    queued ??= queue.run(read);
    return queued;
  }
  function followHubs(): void {
    store.onSignal(KEYS_SIGNAL, () => void refresh());
    let { term, isLeader } = cluster;
    cluster.onChange(() => {
      // A new leader reads the other hubs' keys before it records any, or it would record stale ones.
      if (cluster.term !== term || (cluster.isLeader && !isLeader)) void refresh().then(onChanged);
      ({ term, isLeader } = cluster);
    });
  }
  const onFileChange = ({ size }: { size: number }): void => void (size && refresh());
  return {
    start(): void {
      watchFile(vault, { interval: VAULT_POLL_MS }, onFileChange);
      if (vaultStamp() !== stamp) void refresh();
      if (cluster.isShared) followHubs();
    },
    stop(): void {
      retry.stop();
      unwatchFile(vault, onFileChange);
    },
  };
}
