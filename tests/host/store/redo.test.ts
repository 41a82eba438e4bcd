import { chmodSync, copyFileSync, existsSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { AppendLog } from "../../../host/store/append-log.ts";
import { StoreDamaged } from "../../../host/store/driver.ts";
import { readFact, saveFact } from "../../../host/store/facts.ts";
import { REDO_BLOCK_BYTES, REDO_BLOCKS } from "../../../host/store/limits.ts";
import { Connection, Database } from "../../../host/store/sqlite/connection.ts";
import { copyFile } from "../../../host/store/sqlite/file.ts";
import { salvage } from "../../../host/store/sqlite/salvage.ts";
import { scratchFolder } from "../../worlds.ts";
import { logOf, NEXT_FORMAT, opened } from "./suite.ts";

const disk = vi.hoisted(() => ({ failsToSync: false }));
vi.mock("node:fs", async (original) => {
  const fs = await original<typeof import("node:fs")>();
  function fdatasyncSync(file) {
    if (disk.failsToSync) throw new Error("EIO");
    fs.fdatasyncSync(file);
  }
  return { ...fs, fdatasyncSync };
});

/** Has `around` called in place of a method of each connection, until the test ends or the result is called. */
function intercept(method, around) {
  const real = Connection.prototype[method];
  const spy = vi.spyOn(Connection.prototype, method).mockImplementation(function (argument) {
    around(() => real.call(this, argument));
  });
  onTestFinished(() => spy.mockRestore());
  return () => spy.mockRestore();
}

function fail(code) {
  throw new Database.SqliteError(code, code);
}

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

test("a commit that fails on a failing disk leaves no record for another process to apply", async () => {
  const { path, append } = await gateway();
  await append(blobOf(0));
  disk.failsToSync = true;
  const mend = intercept("transaction", () => fail("SQLITE_IOERR_WRITE"));
  await expect(append(blobOf(1))).rejects.toThrow("IOERR");
  disk.failsToSync = false;
  mend();
  expect(await blobsIn(await opened({ path }))).toEqual(blobsOf(1));
});

test("a transaction that is reported as failed, yet is on disk, hides no later commit", async () => {
  const { path, store, append } = await gateway();
  await append(blobOf(0));
  const mend = intercept("transaction", (run) => [run(), fail("SQLITE_IOERR_FSYNC")]);
  await expect(store.commit([], [saveFact("f", 1)])).rejects.toThrow("IOERR");
  mend();
  await append(blobOf(1));
  await append(blobOf(2));
  expect(await blobsIn(await opened(crashed(path)))).toEqual(blobsOf(3));
});

test("on a disk with room only for small transactions, the records that wait hold up no alarm and no start", async () => {
  const { path, store, append } = await gateway();
  for (const blob of blobsOf(20)) await append(blob);
  const left = crashed(path);
  let runs = 0;
  intercept("transaction", (run) => {
    runs = 0;
    run();
  });
  intercept("run", (run) => (++runs > 3 ? fail("SQLITE_FULL") : run()));
  await append(blobOf(20), saveFact("f", 1));
  expect([await blobsIn(store), await blobsIn(await opened(left))]).toEqual([blobsOf(21), blobsOf(20)]);
});

test("a record that the database refuses is damage, and the salvage keeps those before it", async () => {
  const { path, store, append } = await gateway();
  for (const blob of blobsOf(3)) await append(blob);
  await store.commit([], new AppendLog("j").append(blobOf(9)));
  const [left, salvaged] = [crashed(path), newPath()];
  await expect(opened(left)).rejects.toThrow(StoreDamaged);
  expect(salvage(left.path, salvaged, [])).toEqual(["redo log"]);
  expect(await blobsIn(await opened({ path: salvaged }))).toEqual(blobsOf(3));
});

test("after a crash, a run with no routine commit still leaves a database that is whole alone", async () => {
  const { path, append } = await gateway();
  await append(blobOf(0));
  const [left, copy] = [crashed(path), newPath()];
  await (await opened(left, { hasRedoLog: true })).close();
  copyFileSync(left.path, copy);
  expect(await blobsIn(await opened({ path: copy }, { hasRedoLog: true }))).toEqual(blobsOf(1));
});

test("a group that may read the database may read its redo log", async () => {
  const { path, append } = await gateway();
  chmodSync(path, 0o640);
  await append(blobOf(0));
  expect(statSync(`${path}-redo`).mode & 0o777).toBe(0o640);
});

test("a backup that is put beside the redo log of a later crash takes nothing from it", async () => {
  const { path, append } = await gateway();
  await append(blobOf(0));
  const backup = newPath();
  copyFile(path, backup);
  await append(blobOf(1));
  copyFileSync(`${path}-redo`, `${backup}-redo`);
  expect(await blobsIn(await opened({ path: backup }, { hasRedoLog: true }))).toEqual(blobsOf(1));
});
