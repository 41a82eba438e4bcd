// The entities of one world as Sparkplug devices: their births, deaths and data, from one birth of the node on.

import type { EntityType } from "../../../axion/schema.ts";
import { checksummer } from "../../../runtime/gateway/states.ts";
import type { EventItem, ReadingsItem } from "../../../runtime/outbox/items.ts";
import { levelOf } from "../../../sync/topics.ts";
import { Header } from "../../../world/abi.ts";
import type { Host } from "../bridge.ts";
import { alarmsOf, Census, type Member } from "../census.ts";
import { MESSAGES_A_TURN, METRICS_A_MESSAGE } from "../limits.ts";
import { ALARMS, EVENT, type Metric, metricName, metricsOf, scalarOf } from "./metrics.ts";
import { DataType, type Datum, dataTypeOf, type Scalar } from "./payload.ts";
import { Track } from "./track.ts";

export interface Message {
  verb: "DBIRTH" | "DDATA" | "DDEATH";
  device: string;
  metrics: Datum[];
}

interface Device {
  id: string;
  member: Member;
  metrics: Metric[];
  /** The first metric's. */
  alias: number;
  tracks: Track[];
  checksum: number | undefined;
  sweptMs: number;
}

export interface DevicesParts {
  host: Host;
  everyMs: number;
  /** Gives the first of so many aliases, which no other metric of the node has. */
  takeAliases(count: number): number;
}

export class Devices {
  private readonly parts: DevicesParts;
  private readonly census: Census;
  private readonly layouts = new Map<EntityType, Metric[]>();
  private readonly byName = new Map<string, Device>();
  private readonly bySlot: (Device | undefined)[] = [];
  /** The world's, when the last sweep began; or undefined if the next must look in any case. */
  private ticks: bigint | undefined;
  private sweptMs = 0;

  constructor(world: string, parts: DevicesParts) {
    this.parts = parts;
    this.census = new Census(parts.host, world);
  }

  private bear(member: Member, slot: number, checksum: number, utcMs: number): Message {
    const { layouts, parts } = this;
    const metrics = layouts.get(member.type) ?? layouts.set(member.type, metricsOf(member)).get(member.type)!;
    const alias = parts.takeAliases(metrics.length);
    const data = metrics.map(({ name, datatype, unit, read }, index) => {
      return {
        name,
        alias: alias + index,
        datatype,
        unit,
        value: read?.(this.census.liveWorld.world, slot) ?? null,
        utcMs,
      };
    });
    const tracks = data.map(({ value }) => new Track(value, utcMs));
    // No world's name has a colon.
    const id = `${member.world}:${levelOf(member.name)}`;
    const device = { id, member, metrics, alias, tracks, checksum, sweptMs: utcMs };
    this.byName.set(member.name, device);
    this.bySlot[slot] = device;
    return { verb: "DBIRTH", device: id, metrics: data };
  }

  private bury(member: Member): Message[] {
    const device = this.bySlot[member.handle >>> 8];
    if (device?.member !== member) return [];
    this.byName.delete(member.name);
    this.bySlot[member.handle >>> 8] = undefined;
    return [{ verb: "DDEATH", device: device.id, metrics: [] }];
  }

  private changesOf(device: Device, slot: number, utcMs: number): Datum[] {
    const data: Datum[] = [];
    device.sweptMs = utcMs;
    for (const [index, { datatype, isFed, read }] of device.metrics.entries()) {
      const value = read?.(this.census.liveWorld.world, slot);
      if (value !== undefined && device.tracks[index].show(value, utcMs, isFed))
        data.push({ alias: device.alias + index, datatype, value, utcMs });
    }
    return data;
  }

  /** What has changed, a turn's worth at a time. The world may go on between turns. */
  *sweep(): Generator<Message[]> {
    const { census, parts } = this;
    const { clock } = parts.host;
    for (let slot = 0; slot === 0 || slot < census.members.length; ) {
      const utcMs = census.liveWorld.now(clock.steadyMs(), clock.utcMs());
      const { world } = census.liveWorld;
      const gone = census.update();
      const ticks = world.word(Header.ticks);
      if (slot === 0) {
        this.sweptMs = utcMs;
        if (!gone && ticks === this.ticks) return;
        this.ticks = ticks;
      } else if (gone) this.ticks = undefined;
      const messages = gone?.flatMap((member) => this.bury(member)) ?? [];
      const checksumOf = checksummer(world, (type) => alarmsOf(world.schema, type).map(({ column }) => column));
      for (
        const most = messages.length + MESSAGES_A_TURN;
        slot < census.members.length && messages.length < most;
        slot++
      ) {
        const [member, device] = [census.members[slot], this.bySlot[slot]];
        const checksum = member ? checksumOf(slot) : undefined;
        if (checksum === device?.checksum) continue;
        if (!device) messages.push(this.bear(member!, slot, checksum!, utcMs));
        else {
          device.checksum = checksum;
          const metrics = this.changesOf(device, slot, utcMs);
          if (metrics.length) messages.push({ verb: "DDATA", device: device.id, metrics });
        }
      }
      if (messages.length) yield messages;
      if (slot === 0) return;
    }
  }

  /** Whether the item is about an entity that lives and has had no birth. */
  needsSweep(item: ReadingsItem | EventItem): boolean {
    const isNew = (name: string): boolean =>
      !this.byName.has(name) && this.census.liveWorld.recorder.roster.find(name) !== undefined;
    return item.type === "event" ? isNew(item.entity) : item.readings.some(([name]) => isNew(name));
  }

  /** False if the host knows no such metric, as after a change of pack. */
  private feed(
    out: Map<Device, Datum[]>,
    entity: string,
    name: string,
    datatype: number,
    value: Scalar,
    utcMs: number,
  ): boolean {
    const device = this.byName.get(entity);
    const index = device?.metrics.findIndex((metric) => metric.name === name && metric.datatype === datatype) ?? -1;
    if (!device || index < 0) return false;
    const sweptMs = name === EVENT ? 0 : Math.max(this.sweptMs, device.sweptMs);
    for (const sample of device.tracks[index].feed(value, utcMs, sweptMs, 2 * this.parts.everyMs)) {
      const datum = {
        alias: device.alias + index,
        datatype,
        value: sample.value,
        utcMs: sample.utcMs,
        isHistorical: sample.isHistorical,
      };
      if (!out.get(device)?.push(datum)) out.set(device, [datum]);
      // The world may be back at what the last sweep saw.
      if (!sample.isHistorical) this.ticks = device.checksum = undefined;
    }
    return true;
  }

  /** `lost` counts the values that have no metric any more. */
  messagesOf(item: ReadingsItem | EventItem): { messages: Message[]; lost: number } {
    const out = new Map<Device, Datum[]>();
    let lost = 0;
    if (item.type !== "event") {
      const fields = item.fields.map(({ name, kind }) => ({ name: metricName(name), datatype: dataTypeOf(kind) }));
      for (const reading of item.readings) {
        for (let at = 2; at < reading.length; at += 2) {
          const { name, datatype } = fields[reading[at] as number];
          if (!this.feed(out, reading[0], name, datatype, scalarOf(reading[at + 1]), reading[1])) lost++;
        }
      }
    } else {
      const { id, entity, rule, kind, message, value, time } = item;
      if (kind === "raised" || kind === "cleared")
        this.feed(out, entity, ALARMS + rule, DataType.boolean, kind === "raised", Date.parse(time));
      else
        this.feed(
          out,
          entity,
          EVENT,
          DataType.string,
          JSON.stringify({ id, rule, kind, message, value }),
          Date.parse(time),
        );
    }
    const messages: Message[] = [];
    for (const [{ id }, data] of out) {
      data.sort((a, b) => a.utcMs - b.utcMs);
      while (data.length) messages.push({ verb: "DDATA", device: id, metrics: data.splice(0, METRICS_A_MESSAGE) });
    }
    return { messages, lost };
  }
}
