import { copyFileSync, existsSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { AppendLog } from "../../../host/store/append-log.ts";
import { readFact, saveFact } from "../../../host/store/facts.ts";
import { REDO_BLOCK_BYTES, REDO_BLOCKS } from "../../../host/store/limits.ts";
import { copyFile } from "../../../host/store/sqlite/file.ts";
import { scratchFolder } from "../../worlds.ts";
import { logOf, NEXT_FORMAT, opened } from "./suite.ts";

const folder = scratchFolder();
let files = 0;
const newPath = () => join(folder, `${files++}.sqlite`);
const blobOf = (i, length = 8) => Buffer.alloc(length, i);
const blobsOf = (count, length = undefined) => Array.from({ length: count }, (_, i) => blobOf(i, length));
const blobsIn = async (store) => (await new AppendLog("j").read(store)).blobs;

async function gateway() {
  const [path, journal] = [newPath(), new AppendLog("j")];
  const store = await opened({ path }, { hasRedoLog: true });
  return { path, store, append: (blob, ...more) => store.commit([], [...journal.append(blob), ...more]) };
}

/** The files as a power cut would leave them. */
function crashed(from) {
  const path = newPath();
  for (const end of ["", "-wal", "-redo"]) copyFileSync(from + end, path + end);
  return { path };
}

test("a routine commit changes one block of the redo log, and nothing in the database", async () => {
  const { path, store, append } = await gateway();
  await append(blobOf(0));
  const [wal, before] = ["-wal", "-redo"].map((end) => readFileSync(path + end));
  await store.commit([logOf("a")].map((change) => ({ ...change, bases: [] })));
  expect(await store.frames({ device: "a", serial: 1 }, 1, 2)).toEqual(logOf("a").frames.slice(1, 3));
  expect(readFileSync(`${path}-wal`).equals(wal)).toBe(true);
  const changed = [...readFileSync(`${path}-redo`)].flatMap((byte, at) => (byte === (before[at] ?? 0) ? [] : at));
  expect(new Set(changed.map((at) => Math.floor(at / REDO_BLOCK_BYTES))).size).toBe(1);
  expect(await store.logs()).toEqual([logOf("a").record]);
});

test.each([8, 9000])(
  "after a crash at any commit, around the ring, all blobs of %i bytes are there",
  async (length) => {
    const { path, append } = await gateway();
    const blobs = blobsOf(Math.ceil((1.3 * REDO_BLOCKS) / Math.ceil(length / REDO_BLOCK_BYTES)), length);
    for (const [i, blob] of blobs.entries()) {
      await append(blob, ...(i === 7 ? [saveFact("f", 1)] : []));
      if (i % 41 !== 0 && i !== blobs.length - 1) continue;
      const found = await blobsIn(await opened(crashed(path)));
      expect(Buffer.concat(found).equals(Buffer.concat(blobs.slice(0, i + 1)))).toBe(true);
    }
    expect(statSync(`${path}-redo`).size).toBeLessThan(1.1 * REDO_BLOCKS * REDO_BLOCK_BYTES);
  },
);

test("another process, a snapshot and a backup see each commit, and none is applied twice", async () => {
  const { path, store, append } = await gateway();
  const command = await opened({ path });
  await append(blobOf(0));
  expect(await blobsIn(command)).toEqual(blobsOf(1));
  await append(blobOf(1));
  const backup = newPath();
  copyFile(path, backup);
  await append(blobOf(2));
  const snapshot = await opened({ path }, { isSnapshot: true });
  expect(await blobsIn(snapshot)).toEqual(blobsOf(3));
  await append(blobOf(3));
  await append(blobOf(4), saveFact("f", 1));
  const all = await Promise.all([store, command, snapshot, await opened({ path: backup })].map(blobsIn));
  expect(all).toEqual([blobsOf(5), blobsOf(5), blobsOf(3), blobsOf(2)]);
});

test("a torn record is not applied, and those before it are", async () => {
  const { path, append } = await gateway();
  for (const blob of blobsOf(3, 100)) await append(blob);
  const left = crashed(path);
  const bytes = readFileSync(`${left.path}-redo`);
  const at = bytes.indexOf(blobOf(2, 100));
  writeFileSync(`${left.path}-redo`, bytes.fill(0, at + 50, at + 100));
  expect(await blobsIn(await opened(left))).toEqual(blobsOf(2, 100));
});

test("what a crash left is applied before a migration", async () => {
  const { path, append } = await gateway();
  await append(blobOf(0));
  const migrations = [...NEXT_FORMAT, ["alter table append_logs rename to renamed"]];
  const store = await opened(crashed(path), { migrations });
  expect(await store.query("select bytes from renamed")).toEqual([{ bytes: blobOf(0) }]);
});

test("a clean stop leaves the database complete, even if the redo log has been deleted", async () => {
  const { path, store, append } = await gateway();
  await append(blobOf(0));
  rmSync(`${path}-redo`);
  await append(blobOf(1));
  await store.close();
  const again = await opened({ path });
  expect([await blobsIn(again), await readFact(again, "redo"), existsSync(`${path}-redo`)]).toEqual([
    blobsOf(2),
    undefined,
    false,
  ]);
});
