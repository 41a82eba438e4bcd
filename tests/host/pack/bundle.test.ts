import { createHash } from "node:crypto";
import { expect, test } from "vitest";
import { OrixError } from "../../../host/base/errors.ts";
import { decodeBundle } from "../../../host/pack/bundle.ts";
import { decodeCbor, encodeCbor } from "../../../host/pack/cbor.ts";
import { packNamed } from "../../packs.ts";

const bundle = await packNamed("fridge");
const withItem = (index, value) => encodeCbor(decodeCbor(bundle.bytes).with(index, value));

function withSchema(change) {
  const schema = structuredClone(bundle.schema);
  change(schema);
  return withItem(2, JSON.stringify(schema));
}

test("the digest is the SHA-256 of the bytes, which hold the source", () => {
  expect(Buffer.from(bundle.digest)).toEqual(createHash("sha256").update(bundle.bytes).digest());
  expect(decodeBundle(withSchema(() => {})).sources["pack.axion"]).toContain("rule too_warm");
});

test.each([
  ["cut short", bundle.bytes.subarray(0, -1), "not a whole pack bundle"],
  ["followed by more", Buffer.concat([bundle.bytes, Buffer.of(0)]), "not a whole pack bundle"],
  ["too large", new Uint8Array(9 << 20), "over 8 MiB"],
  ["of a later format", withItem(1, 2), "bundle format 2"],
  ["with text for a module", withItem(5, "wasm"), "damaged"],
  ["with a number for a source", withItem(3, [["pack.axion", 1]]), "damaged"],
  ["with no JSON", withItem(2, "{"), "schema is damaged"],
  ["with a huge row", withSchema((schema) => Object.assign(schema, { columns: 1e9 })), "schema is damaged"],
  ["with no entities", withSchema((schema) => Object.assign(schema, { entities: [], inputs: 0 })), "schema is damaged"],
  [
    "with a field past its row",
    withSchema((schema) => Object.assign(schema.entities[0].fields[0], { column: schema.columns - 1 })),
    "schema is damaged",
  ],
  [
    "with inputs misnumbered",
    withSchema((schema) => Object.assign(schema.entities[0].fields[1], { input: 1 })),
    "schema is damaged",
  ],
  [
    "with markup for a name",
    withSchema((schema) => Object.assign(schema.rules[0], { name: "<script>" })),
    "schema is damaged",
  ],
  [
    "with an unknown type",
    withSchema((schema) => Object.assign(schema.settings[0], { type: { kind: "float" } })),
    "schema is damaged",
  ],
])("a bundle %s is refused", (_, bytes, error) => {
  expect(() => decodeBundle(bytes)).toThrow(OrixError);
  expect(() => decodeBundle(bytes)).toThrow(error);
});
