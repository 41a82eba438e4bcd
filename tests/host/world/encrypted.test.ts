import { createDecipheriv } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { groupKeys } from "../../../host/airlock/keys.ts";
import { exportLog } from "../../../host/log/node/export.ts";
import { record } from "../../../host/log/node/record.ts";
import { run } from "../../../host/log/node/run.ts";
import { verify } from "../../../host/log/node/verify.ts";
import { decryptField } from "../../../host/world/encrypted.ts";
import { scratch } from "../airlock/scratch.ts";
import { parcelPack } from "./parcels.ts";

const pack = await parcelPack();
const NAMES = ["Ada", "Ada", "=1+1", "x".repeat(24), "Far too long to be a consignee"];

function parcels() {
  const { home } = scratch();
  const path = join(home, "parcels.csv");
  writeFileSync(path, `time,consignee\n${NAMES.map((name, i) => `2026-01-01T00:0${i}:00Z,${name}\n`).join("")}`);
  return { path, out: join(home, "parcels.orix") };
}

async function column(path, options) {
  let text = "";
  for await (const piece of exportLog(path, options)) text += piece;
  return text
    .trim()
    .split("\n")
    .slice(1)
    .map((line) => line.split(",")[2]);
}

test("run encrypts each value, hiding equality and length, and export decrypts only on request", async () => {
  const { path, out } = parcels();
  const result = await run(pack, path, { out });
  expect(result).toMatchObject({ readings: 4, refused: 1 });
  expect(JSON.stringify(result) + readFileSync(out, "latin1")).not.toMatch(/Far too|xxxxxxxx/);
  const stored = await column(out);
  expect(stored.map((hex) => hex.length / 2)).toEqual([57, 57, 57, 57]);
  expect(stored[0]).not.toBe(stored[1]);
  expect(await column(out, { decrypt: true })).toEqual(["Ada", "Ada", "'=1+1", NAMES[3]]);

  const keys = await groupKeys(["customer"]);
  const sealed = Buffer.from(stored[0], "hex");
  const decipher = createDecipheriv("chacha20-poly1305", keys.get("customer")[0], sealed.subarray(4, 16));
  decipher.setAuthTag(sealed.subarray(-16));
  expect(decipher.update(sealed.subarray(16, -16)).toString("latin1")).toBe("Ada\x80".padEnd(25, "\0"));
  const field = pack.schema.entities[0].fields[1];
  expect(decryptField(field, stored[0], keys)).toBe("Ada");
  for (const i of sealed.keys()) {
    expect(decryptField(field, Buffer.from(sealed.with(i, sealed[i] ^ 1)).toString("hex"), keys)).toBeUndefined();
  }

  const { key } = await verify(out);
  scratch();
  expect(await verify(out, { keys: [key] })).toMatchObject({ ok: true, readings: 4 });
});

test("frames are not handed out without a key; a run that keeps nothing needs none", async () => {
  const { path } = parcels();
  await expect(record(pack, path, {}, { frame() {}, restart() {} })).rejects.toThrow(/"customer" has no key/);
  expect((await run(pack, path)).state.parcels.consignee).toMatch(/^[0-9a-f]{114}$/);
});
