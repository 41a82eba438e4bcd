// The live entities of one of the site's worlds, for bridges that announce each and take it back when it is gone.

import type { EntityType, Field, Schema } from "../../axion/schema.ts";
import type { LiveWorld } from "../../runtime/gateway/live-world.ts";
import { Column } from "../../world/abi.ts";
import type { Host } from "./bridge.ts";

/** The same object for as long as the entity lives under one pack. */
export interface Member {
  world: string;
  name: string;
  handle: number;
  schema: Schema;
  type: EntityType;
}

/** An encrypted field is left out whole. */
export function shownFields({ fields }: EntityType): Field[] {
  return fields.filter(({ role, encrypted }) => role !== "key" && encrypted === undefined);
}

/** An alarm is on while its column holds 1. */
export function alarmsOf(schema: Schema, type: number): { rule: string; message?: string; column: number }[] {
  return schema.conditions
    .filter((condition) => condition.isAlarm && condition.type === type)
    .map(({ rule, column }) => ({
      rule: schema.rules[rule].name,
      message: schema.rules[rule].message,
      column: column!,
    }));
}

export class Census {
  readonly liveWorld: LiveWorld;
  /** By slot. */
  readonly members: (Member | undefined)[] = [];
  private schema: Schema | undefined;
  private copies: Buffer[] = [];

  constructor(host: Host, world: string) {
    this.liveWorld = host.gateway.liveWorld(world)!;
  }

  /** Gives those that are gone; or undefined if none has come or gone, which is found at the speed of memory. */
  update(): Member[] | undefined {
    const { members, copies } = this;
    const { world, recorder, plan } = this.liveWorld;
    const { schema } = world;
    const columns = [world.column(Column.type), world.column(Column.generation)].map((ints) =>
      Buffer.from(ints.buffer, ints.byteOffset, ints.byteLength),
    );
    if (schema === this.schema && columns.every((column, i) => column.equals(copies[i]))) return undefined;
    this.schema = schema;
    this.copies = columns.map((column) => Buffer.from(column));
    const gone: Member[] = [];
    for (let slot = 0, used = world.used; slot < Math.max(used, members.length); slot++) {
      const type = slot < used ? schema.entities[world.typeOf(slot)] : undefined;
      const handle = type ? world.handleOf(slot) : 0;
      const member = members[slot];
      if (member && member.type === type && member.handle === handle) continue;
      if (member) gone.push(member);
      members[slot] = type && { world: plan.name, name: recorder.roster.names.of(world, handle), handle, schema, type };
    }
    return gone;
  }
}
