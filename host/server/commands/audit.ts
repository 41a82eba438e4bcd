// Commands on a server's tree, whether or not the server is running.

import { closeSync, fsyncSync, openSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { userInfo } from "node:os";
import { signingKey } from "../../airlock/keys.ts";
import { OrixError } from "../../base/errors.ts";
import { checkpointOpening } from "../../log/node/signing.ts";
import { encodeCbor } from "../../pack/cbor.ts";
import { issueCheckpoint, sizeOf, updateTree } from "../../plugins/checkpoints/checkpoints.ts";
import { acceptHistory } from "../../plugins/checkpoints/witness.ts";
import { readLeaves } from "../../store/leaves.ts";
import { withStore } from "../../store/open.ts";
import type { Store } from "../../store/store.ts";
import { existingLocationOf } from "../config/location.ts";
import { callIfServed } from "./logs.ts";

async function writeTree(store: Store, note: string, out: string): Promise<void> {
  const draft = `${out}.${process.pid}.part`;
  let file: number | undefined;
  try {
    file = openSync(draft, "wx");
    writeFileSync(file, checkpointOpening(note));
    for await (const leaf of readLeaves(store, 0, sizeOf(note))) writeFileSync(file, encodeCbor(leaf));
    fsyncSync(file);
    renameSync(draft, out);
  } catch (error) {
    rmSync(draft, { force: true });
    throw new OrixError(
      `${out} cannot be written (${(error as Error).message}). Name a file in a folder with room for it.`,
    );
  } finally {
    if (file !== undefined) closeSync(file);
  }
}

/** Writes a checkpoint with all its leaves, and gives its note. */
export async function writeCheckpoint(configPath: string, out: string): Promise<string> {
  const { data, location } = await existingLocationOf(configPath);
  return withStore(location, async (store) => {
    const signer = await signingKey();
    await callIfServed(data, "seal");
    const size = await updateTree(store, signer, Date.now());
    await callIfServed(data, "cosign");
    const note = await issueCheckpoint(store, signer, size);
    await writeTree(store, note, out);
    return note;
  });
}

export async function acceptGatewayHistory(configPath: string, gateway: string): Promise<void> {
  const { location } = await existingLocationOf(configPath);
  return withStore(location, (store) => acceptHistory(store, gateway, userInfo().username, Date.now()));
}
