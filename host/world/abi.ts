// The numbers that the host shares with the kernel: assembly/world/layout.ts and assembly/log/cells.ts.

export const ABI_VERSION = 1;

/** "No value", in a word of any type. */
export const ABSENT = -(2n ** 63n);
export const NEVER_MS = 2 ** 47;

/** Byte offsets in a world. From `cause` on they are 64-bit words; before it, digests and 32-bit counts. */
export const Header = {
  frames: 0,
  frameCells: 8,
  frameReadings: 12,
  head: 72,
  packDigest: 104,
  cause: 136,
  lostReadings: 144,
  lostEvents: 152,
  capacity: 160,
  now: 208,
  utcOffset: 216,
  zoneOffset: 224,
  ticks: 232,
  used: 240,
  freeFirst: 248,
  globals: 272,
} as const;

/** The kernel's columns. The key follows the last setting. */
export const Column = { type: 0, generation: 1, wake: 2, lag: 3, firstSetting: 6 } as const;

/** A cell is four 32-bit numbers: symbol and count or verdict; form and entity; a word's low and high halves. */
export const CELL_INTS = 4;
export const OPERAND = 0;
export const Input = {
  reading: 1,
  advance: 2,
  clock: 3,
  boot: 4,
  seal: 5,
  spawn: 6,
  destroy: 7,
  set: 8,
  note: 9,
  stamp: 10,
  command: 11,
  answer: 12,
  defer: 13,
  mute: 14,
} as const;
export const FIRST_FIELD_SYMBOL = 16;

/** The HMAC that ends a message. */
export const TAG_BYTES = 16;

/** By their number in a frame. */
export const EVENT_KINDS = [
  "raised",
  "cleared",
  "emitted",
  "saturated",
  "no-room",
  "out-of-gas",
  "commanded",
  "overridden",
  "released",
  "asked",
  "answered",
  "unanswered",
] as const;
export const CAUSES = ["start", "routine", "change", "gap", "upgrade", "restore"] as const;
export type Cause = (typeof CAUSES)[number];

export interface KernelExports {
  memory: WebAssembly.Memory;
  version(): number;
  staticBytes(): number;
  settingsOffset(): number;
  columnsOffset(): number;
  cellsMax(): number;
  firedRules(): number;
  worldBytes(capacity: number, frameBytes: number): number;
  scratchBytes(capacity: number, frameBytes: number): number;
  useScratch(address: number): void;
  start(world: number): void;
  resume(world: number): void;
  state(world: number): number;
  segment(world: number): void;
  apply(world: number, cells: number, end: number): number;
  nextWake(world: number): bigint;
  watch(handle: number, throughMs: bigint, address: number, words: number): void;
  limits(world: number, entity: number, address: number): void;
}
