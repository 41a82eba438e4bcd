// Gives an untrusted module a memory that cannot pass a limit. WebAssembly's own `maximum` does that, so the module's
// declaration is replaced: the engine then refuses each grow beyond it, whether the module or the host asks.

import { concatBytes, hex } from "../../base/bytes.ts";
import { OrixError } from "../../base/errors.ts";
import { Kernel, type Program } from "../../world/kernel.ts";
import { tooLarge } from "../fault.ts";
import { TABLE_ENTRIES_MAX } from "../limits.ts";

const PAGE_BYTES = 65_536;
const HEADER_BYTES = 8;
const Section = { table: 4, memory: 5 };
const FUNCTION_REFERENCE = 0x70;
const HAS_MAXIMUM = 1;

interface WasmReader {
  bytes: Uint8Array;
  at: number;
}

function refuse(): never {
  throw new OrixError("its pack declares a memory or table that no pack has");
}

function readNumber(reader: WasmReader): number {
  let value = 0;
  for (let shift = 0; shift < 35 && reader.at < reader.bytes.length; shift += 7) {
    const byte = reader.bytes[reader.at++];
    value += (byte & 127) * 2 ** shift;
    if (byte < 128) return value;
  }
  return refuse();
}

/** LEB128 may be padded, so three bytes serve for every number here. */
function writeNumber(value: number): number[] {
  return [(value & 127) | 128, ((value >> 7) & 127) | 128, value >> 14];
}

/** A section's content, with its one memory or table held to `limit`. */
function limited(reader: WasmReader, id: number, limit: number, tooMuch: string): number[] {
  const type = id === Section.table ? [FUNCTION_REFERENCE] : [];
  if (readNumber(reader) !== 1 || type.some((byte) => readNumber(reader) !== byte)) refuse();
  const flags = readNumber(reader);
  if (flags > HAS_MAXIMUM) refuse();
  const initial = readNumber(reader);
  if (initial > limit) throw new OrixError(tooMuch);
  const maximum = Math.min(flags ? readNumber(reader) : limit, limit);
  return [1, ...type, HAS_MAXIMUM, ...writeNumber(initial), ...writeNumber(maximum)];
}

export function confine(wasm: Uint8Array, bytesMax: number): Uint8Array {
  const parts: Uint8Array[] = [];
  const reader = { bytes: wasm, at: HEADER_BYTES };
  let copied = 0;
  while (reader.at < wasm.length) {
    const start = reader.at;
    const id = wasm[reader.at++];
    const length = readNumber(reader);
    const end = reader.at + length;
    if (id === Section.memory || id === Section.table) {
      const section = { bytes: wasm.subarray(0, end), at: reader.at };
      const content =
        id === Section.memory
          ? limited(section, id, Math.floor(bytesMax / PAGE_BYTES), tooLarge(bytesMax))
          : limited(section, id, TABLE_ENTRIES_MAX, "its pack's table is too large");
      parts.push(wasm.subarray(copied, start), Uint8Array.of(id, content.length, ...content));
      copied = end;
    }
    reader.at = end;
  }
  return concatBytes([...parts, wasm.subarray(copied)]);
}

/** One instance for each pack, whose memories share a limit. */
export class ConfinedKernels {
  private readonly bytesMax: number;
  private readonly made = new Map<string, Kernel>();

  constructor(bytesMax: number) {
    this.bytesMax = bytesMax;
  }

  get heldBytes(): number {
    return [...this.made.values()].reduce((sum, { exports }) => sum + exports.memory.buffer.byteLength, 0);
  }

  find(digest: Uint8Array): Kernel | undefined {
    return this.made.get(hex(digest));
  }

  /** Call it for each segment, to check the total: each instance may grow to the room left when it was made. */
  of(program: Program): Kernel {
    const key = hex(program.digest);
    const room = this.bytesMax - this.heldBytes;
    if (room < 0) throw new OrixError(tooLarge(this.bytesMax));
    if (!this.made.has(key)) this.made.set(key, new Kernel({ ...program, fast: confine(program.fast, room) }));
    return this.made.get(key)!;
  }
}
