// The fridge pack, its next version, and a hub that rolls releases out.

import { readFileSync } from "node:fs";
import { makeImage } from "../firmware-sim/update/image.ts";
import { verifierKey } from "../host/airlock/verifier.ts";
import { encodeBundle } from "../host/pack/bundle.ts";
import { signRelease } from "../host/pack/release.ts";
import { changeRollout, rolloutStatus, startRollout } from "../host/plugins/rollouts/operations.ts";
import { RolloutsPlugin } from "../host/plugins/rollouts/plugin.ts";
import { packFolder, packNamed } from "./packs.ts";
import { startSite } from "./sites.ts";
import { fridgePack } from "./worlds.ts";

export const author = { name: "author", seed: new Uint8Array(32).fill(11) };
export const signers = [verifierKey(author)];
export const release = (bundle, number, by = author) => signRelease([bundle], number, by);

export const first = await fridgePack();

// Its inputs, settings and columns all have other numbers, and it holds several entities.
export const secondPath = packFolder(
  readFileSync("packs/fridge/pack.axion", "utf8")
    .replace("high: fixed = 8.0", "fatal: fixed = 70, greedy: fixed = 80, high: fixed = 7.0")
    .replace("    @input @unit", "    @input humidity: fixed,\n    mark: int64 = 5,\n    @input @unit")
    .concat(
      "entity Shelf { load: int32 = 0 }\ncapacity { entities = 3 }\n",
      'rule frost on Fridge { when temperature < 0  alarm "Frost" }\n',
      'system misbehave on Fridge from "./misbehave.ts"\n',
    ),
  {
    "misbehave.ts": `import { Entity, Fridge, Limits } from "orix";
export function misbehave(fridge: Entity): void {
  while (Fridge.temperature.get(fridge) > Limits.greedy.get(fridge)) Fridge.mark.set(fridge, 1);
  if (Fridge.temperature.get(fridge) > Limits.fatal.get(fridge)) Fridge.mark.set(fridge, 0x10101010101);
}`,
  },
);

/** No pack's source can trap, so the instruction that loads the mark is made into `unreachable`. */
function withTrap(module) {
  const wasm = Buffer.from(module);
  const load = Buffer.from("42818284889020", "hex");
  if (!wasm.includes(load)) throw new Error("The module does not load the mark.");
  for (let at = wasm.indexOf(load); at >= 0; at = wasm.indexOf(load)) wasm.fill(0, at, at + load.length);
  return wasm;
}

const built = await packNamed(secondPath);

/** The second version, which traps above `fatal` °C and runs out of gas above `greedy`. */
export function secondWith(degrees = {}) {
  const settings = built.schema.settings.map((setting) =>
    setting.name in degrees ? { ...setting, defaultWord: String(BigInt(degrees[setting.name]) << 32n) } : setting,
  );
  const modules = { tiny: withTrap(built.tiny), fast: withTrap(built.fast) };
  return encodeBundle({ ...built, ...modules, schema: { ...built.schema, settings } });
}

export const second = secondWith();

export const withRollouts = (context) => [new RolloutsPlugin(context, makeImage)];

export async function startHub(clock, options) {
  const hub = await startSite(clock, { bundles: [first], pluginsOf: withRollouts, ...options });
  const admin = () => ({ store: hub.store, who: "test", utcMs: clock.utcMs() });
  return Object.assign(hub, {
    start: (made, wishes = {}) => startRollout(admin(), made, { trialMs: 60_000, silenceMs: 30_000, ...wishes }),
    change: (change, id = undefined) => changeRollout(admin(), change, id),
    status: (id = undefined) => rolloutStatus(hub.store, id),
    /** The digests of the packs that a sender's log has run, as "first", "second" and so on. */
    async packsOf(name, known = { first, second }) {
      const sql =
        "select pack from bases join logs on logs.id = bases.log where device = ? order by logs.number, bases.number";
      const nameOf = ({ pack }) => Object.keys(known).find((key) => Buffer.from(known[key].digest).equals(pack));
      return (await hub.store.query(sql, name)).map(nameOf).filter((each, i, all) => each !== all[i - 1]);
    },
  });
}
