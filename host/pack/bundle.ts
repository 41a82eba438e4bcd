// A bundle is one CBOR array: "orix-pack", the version, the schema as JSON, [name, text] of each source, tiny, fast.

import { createHash } from "node:crypto";
import { FILES_MAX } from "../axion/limits.ts";
import { type EntityType, inputFields, type Schema } from "../axion/schema.ts";
import { OrixError } from "../base/errors.ts";
import { decodeCbor, encodeCbor } from "./cbor.ts";
import { BUNDLE_BYTES_MAX } from "./limits.ts";
import { isSchema } from "./validate.ts";

const LABEL = "orix-pack";
const VERSION = 1;

export interface Bundle {
  /** SHA-256 of `bytes`. */
  digest: Uint8Array;
  bytes: Uint8Array;
  schema: Schema;
  /** By name. The main file is "pack.axion". */
  sources: Record<string, string>;
  tiny: Uint8Array;
  fast: Uint8Array;
}

export function encodeBundle({ schema, sources, tiny, fast }: Omit<Bundle, "digest" | "bytes">): Bundle {
  return decodeBundle(encodeCbor([LABEL, VERSION, JSON.stringify(schema), Object.entries(sources), tiny, fast]));
}

/** Those that take readings, and that a gateway could not tell apart. */
export function keylessTypes({ schema }: Bundle): EntityType[] {
  return schema.entities.filter((type) => inputFields(type).length && !type.fields.some(({ role }) => role === "key"));
}

function attempt(decode: () => unknown): unknown {
  try {
    return decode();
  } catch {
    return undefined;
  }
}

/** Checks the shape and the limits of a bundle from anywhere. It cannot tell whether the modules match the sources. */
export function decodeBundle(bytes: Uint8Array): Bundle {
  if (bytes.length > BUNDLE_BYTES_MAX) throw new OrixError(`The pack has over ${BUNDLE_BYTES_MAX / 2 ** 20} MiB.`);
  const items = attempt(() => decodeCbor(bytes));
  if (!Array.isArray(items) || items[0] !== LABEL) throw new OrixError("This is not a whole pack bundle.");
  const [, version, json, sources, tiny, fast] = items;
  if (typeof version === "number" && version !== VERSION) {
    throw new OrixError(`The pack is in bundle format ${version}, and this orix reads format ${VERSION}.`);
  }
  const isFile = (file: unknown): boolean =>
    Array.isArray(file) && file.length === 2 && file.every((part) => typeof part === "string");
  const hasFiles = Array.isArray(sources) && sources.length <= FILES_MAX && sources.every(isFile);
  if (
    version !== VERSION ||
    items.length !== 6 ||
    !hasFiles ||
    !(tiny instanceof Uint8Array && fast instanceof Uint8Array)
  ) {
    throw new OrixError("The pack's bundle is damaged.");
  }
  const schema = typeof json === "string" && attempt(() => JSON.parse(json));
  if (!isSchema(schema)) throw new OrixError("The pack's schema is damaged.");
  const digest = new Uint8Array(createHash("sha256").update(bytes).digest());
  return { digest, bytes, schema, sources: Object.fromEntries(sources), tiny, fast };
}
