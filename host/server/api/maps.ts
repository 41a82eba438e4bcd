// Where entities are. A position is a vector, by preference one called "position", or a latitude and a longitude.

import { type EntityType, type Field, inputFields } from "../../axion/schema.ts";
import { numberOf } from "../../history/samples.ts";
import { raisedAlarms } from "./alarms.ts";
import type { EntityMap } from "./answers.ts";
import { eachEntity } from "./entities.ts";
import { byEntity } from "./fleet.ts";
import { MAP_POINTS_MAX, ROWS_A_TURN } from "./limits.ts";
import type { Call } from "./route.ts";
import type { WorldView } from "./worlds.ts";

const LATITUDE = /^lat(itude)?$/i;
const LONGITUDE = /^(lng|lon|long|longitude)$/i;

function axesOf(type: EntityType): { axes: Field[]; isGeographic: boolean } | undefined {
  const { fields } = type;
  const degrees = [LATITUDE, LONGITUDE].flatMap((pattern) => fields.find(({ name }) => pattern.test(name)) ?? []);
  if (degrees.length === 2) return { axes: degrees, isGeographic: true };
  const x = fields.find(({ name }) => name === "position.x") ?? fields.find(({ name }) => name.endsWith(".x"));
  const y = fields.find(({ name }) => name === x?.name.replace(/x$/, "y"));
  const aliases = inputFields(type).find((field) => field === x)?.aliases ?? [];
  return x && y && { axes: [x, y], isGeographic: aliases.some((alias) => LATITUDE.test(alias)) };
}

export async function mapsOf(call: Call): Promise<EntityMap[]> {
  const names = await call.visible();
  const alarmsOf = byEntity(await raisedAlarms(call));
  const maps = new Map<string, EntityMap>();
  const visit = (view: WorldView, first: number): void => {
    const { name, world } = view;
    const { entities, namespace: pack, zones } = world.schema;
    const placed = entities.map(axesOf);
    if (!placed.some(Boolean)) return;
    const isGeographic =
      placed.some((each) => each?.isGeographic) || zones.some(({ shape }) => shape.startsWith("geo"));
    const map = maps.get(pack) ?? { pack, isGeographic, zones, points: [], leftOut: 0 };
    maps.set(pack, map);
    const take = (index: number, entity: string): void => {
      const at = placed[world.typeOf(index)]?.axes.map(({ type, column }) => numberOf(type, world.get(index, column)));
      if (!at?.every(Number.isFinite)) return;
      map.points.push({ world: name, entity, at: [at[0], at[1]], isAlarmed: alarmsOf(name, entity).length > 0 });
    };
    eachEntity(view, take, first, first + ROWS_A_TURN);
  };
  // The fleet lists the worlds that cannot be read.
  await call.worlds.eachSlice(names, visit, () => {});
  for (const map of maps.values()) {
    map.points.sort((a, b) => Number(b.isAlarmed) - Number(a.isAlarmed));
    map.leftOut = map.points.splice(MAP_POINTS_MAX).length;
  }
  return [...maps.values()];
}
