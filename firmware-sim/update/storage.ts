// An updatable device's flash: two log areas, two slots for images, and two pages for the boot record, which says
// which of each is in use. One write of that record is what changes the pack, so a power cut leaves the old or the new.

import { readOrder, STAGES, type UpdateOffer, words, writeOrder } from "../../host/sync/orders.ts";
import type { UpdateProgress } from "../../host/sync/receiver.ts";
import type { DeviceConfig, Geometry } from "../device.ts";
import type { Drive } from "../flash.ts";
import { readBytes, readRecord, writeBytes, writeRecord } from "./records.ts";

const VERSION = 1;
const OFFER_BYTES = 176;
const FIELDS = ["sequence", "running", "previous", "log", "hasRatchet", "endMs"] as const;

/** `orix_update_config`, which explains each. */
export interface UpdateConfig {
  signers: string[];
  release: number;
  slotBytes: number;
  chunkBytes: number;
}

/** Slots are 1 and 2, and 0 is the module in the firmware. `endMs` is the counter at which a trial ends. */
export type BootRecord = UpdateProgress & Record<(typeof FIELDS)[number], number>;

export function wholeGeometry(config: Geometry, { slotBytes }: UpdateConfig): Geometry {
  return { ...config, flashBytes: 2 * (config.flashBytes + slotBytes + config.pageBytes) };
}

export class Storage {
  record: BootRecord;
  private readonly flash: Drive;
  private readonly config: DeviceConfig;
  private readonly slotBytes: number;
  /** So that other firmware does not take the record for its own. */
  private readonly seed: number;

  constructor(flash: Drive, config: DeviceConfig, { slotBytes, release }: UpdateConfig, firmware: Uint8Array) {
    this.flash = flash;
    this.config = config;
    this.slotBytes = slotBytes;
    this.seed = Buffer.from(firmware).readInt32LE() ^ release;
    const blank = { sequence: 0, running: 0, previous: 0, log: 0, hasRatchet: 0, endMs: 0 };
    const found = [0, 1].flatMap((page) => this.load(page) ?? []).sort((a, b) => b.sequence - a.sequence);
    this.record = found[0] ?? { ...blank, stage: "none", number: release, offset: 0 };
  }

  private slotAt(slot: number): number {
    return 2 * this.config.flashBytes + (slot - 1) * this.slotBytes;
  }

  private pageAt(sequence: number): number {
    return this.slotAt(3) + (sequence % 2) * this.config.pageBytes;
  }

  private load(page: number): BootRecord | undefined {
    const bytes = readRecord(this.flash, this.pageAt(page), this.seed, this.pageAt(page) + this.config.pageBytes);
    if (bytes?.readUInt32LE() !== VERSION) return undefined;
    const [, stage, number, offset, ...rest] = new Uint32Array(Uint8Array.from(bytes).buffer);
    const fields = Object.fromEntries(FIELDS.map((name, i) => [name, rest[i]])) as Omit<
      BootRecord,
      keyof UpdateProgress
    >;
    return {
      ...fields,
      stage: STAGES[stage],
      number,
      offset,
      offer: readOrder(bytes.subarray(-OFFER_BYTES)) as UpdateOffer,
    };
  }

  /** A page that was being written cannot be trusted, so a download is resumed only from the start of one. */
  save(changes: Partial<BootRecord>): void {
    const { pageBytes, writeBytes } = this.config;
    const { stage, number, offset, offer } = Object.assign(this.record, changes);
    if (stage === "loading" && offset % pageBytes && offset < offer!.bytes) return;
    const at = this.pageAt(++this.record.sequence);
    const head = words(VERSION, STAGES.indexOf(stage), number, offset, ...FIELDS.map((name) => this.record[name]));
    this.flash.erase(at);
    writeRecord(this.flash, at, this.seed, Buffer.concat([head, writeOrder(offer!)]), writeBytes);
  }

  get spare(): number {
    return this.record.running === 1 ? 2 : 1;
  }

  writeSpare(offset: number, data: Uint8Array): void {
    const at = this.slotAt(this.spare) + offset;
    if (offset % this.config.pageBytes === 0) this.flash.erase(at);
    writeBytes(this.flash, at, data, this.config.writeBytes);
  }

  readSlot(slot: number, bytes: number = this.slotBytes): Buffer {
    return readBytes(this.flash, this.slotAt(slot), bytes);
  }

  /** What an area has to itself. The ratchet's key stays in the first, so that there is never a copy of it. */
  private get ownBytes(): number {
    return this.config.flashBytes - 2 * this.record.hasRatchet * this.config.pageBytes;
  }

  /** One of the two log areas, as a module sees it. */
  area(log: number): Drive {
    const { flash, config } = this;
    const place = (at: number): number => (at < this.ownBytes ? log * config.flashBytes : 0) + at;
    return {
      read: (at) => flash.read(place(at)),
      write: (at, unit) => flash.write(place(at), unit),
      erase: (at) => flash.erase(place(at)),
    };
  }

  blankArea(log: number): Drive {
    const area = this.area(log);
    for (let at = 0; at < this.ownBytes; at += this.config.pageBytes) area.erase(at);
    return area;
  }
}
