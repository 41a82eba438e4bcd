// What an admin does with roll-outs. It all goes through the store, so any hub may do it, and a command too.

import { hex } from "../../base/bytes.ts";
import { OrixError, UsageError } from "../../base/errors.ts";
import { sha256 } from "../../base/node-crypto.ts";
import { type Bundle, decodeBundle, keylessTypes } from "../../pack/bundle.ts";
import { type Release, statementOf } from "../../pack/release.ts";
import { readWorldNames } from "../../runtime/storage/metadata.ts";
import { tagged } from "../../store/controls.ts";
import type { Write } from "../../store/driver.ts";
import { recordAction } from "../../store/leaves.ts";
import * as stored from "../../store/rollouts.ts";
import { addBundle, type Store } from "../../store/store.ts";
import { unacceptedLosses } from "../../world/losses.ts";
import type { Status } from "./answers.ts";
import { CANARY_PERCENT, SILENCE_MS, TOLERANCE_PERCENT, TRIAL_MS, TROUBLES_MAX, WAIT_MS_MAX } from "./limits.ts";

export interface Admin {
  store: Store;
  who: string;
  utcMs: number;
}

export interface Wishes {
  /** Names, which may end in "*". By default, every sender of the release's namespace. */
  to?: string[];
  /** And those that have this tag, or an entity with it. Those of another namespace are passed over. */
  tag?: string;
  /** In percent. */
  canary?: number;
  tolerance?: number;
  trialMs?: number;
  silenceMs?: number;
  /** What the change of pack may lose. */
  forget?: string[];
}

/** The pack that each sender runs. Senders of one pack share one object. */
async function sendersOf(store: Store): Promise<Map<string, Bundle>> {
  const own = await readWorldNames(store);
  const byDigest = new Map<string, Bundle>();
  const senders = new Map<string, Bundle>();
  for (const { name, pack } of await stored.runningPacks(store)) {
    if (!byDigest.has(hex(pack))) byDigest.set(hex(pack), decodeBundle((await store.bundle(pack))!));
    if (!own.includes(name)) senders.set(name, byDigest.get(hex(pack))!);
  }
  return senders;
}

async function targetsOf(
  store: Store,
  senders: Map<string, Bundle>,
  namespace: string,
  { to, tag }: Wishes,
): Promise<string[]> {
  const namespaces = new Map([...senders].map(([name, { schema }]) => [name, schema.namespace]));
  const patterns = to ?? (tag !== undefined ? [] : ["*"]);
  const named = new Set(patterns.filter((pattern) => !pattern.endsWith("*")));
  for (const name of named) {
    const other = namespaces.get(name);
    if (other === namespace) continue;
    throw new OrixError(
      other
        ? `"${name}" runs ${other}, and the release is of ${namespace}. Leave it out.`
        : `No device "${name}" has sent this hub a log. Check the name; a gateway's world is GATEWAY/WORLD.`,
    );
  }
  for (const { log } of tag === undefined ? [] : await tagged(store, tag)) named.add(log);
  const prefixes = patterns.filter((pattern) => pattern.endsWith("*")).map((pattern) => pattern.slice(0, -1));
  const isWanted = (name: string): boolean => named.has(name) || prefixes.some((prefix) => name.startsWith(prefix));
  const names = [...namespaces].filter(([name, own]) => own === namespace && isWanted(name)).map(([name]) => name);
  if (names.length) return names;
  throw new OrixError(
    `None of those devices has sent this hub a log of ${namespace}. Check the names, the tag and the pack.`,
  );
}

/** Gives a function from a target's name to why it will refuse the release, as far as the hub knows beforehand. */
async function foreseeRefusals(
  store: Store,
  senders: Map<string, Bundle>,
  { number, sealed }: Release,
  forget: string[],
): Promise<(name: string) => string | undefined> {
  const newer = new Map<string, string>();
  for (const { id, terms } of await stored.allRollouts(store)) {
    const reason = `has taken release ${terms.number}, which is newer. Sign the pack anew`;
    if (terms.number > number) for (const name of await stored.takersOf(store, id)) newer.set(name, reason);
  }
  const losses = new Map<Bundle, string | undefined>();
  for (const pack of new Set(senders.values())) {
    const next = sealed.at(keylessTypes(pack).length ? 0 : -1)!.bundle;
    losses.set(pack, unacceptedLosses(pack.schema, next.schema, forget));
  }
  return (name) => newer.get(name) ?? losses.get(senders.get(name)!);
}

/** A roll-out that too many would refuse is not started, since it would take them out of the one before. */
function checkRefusals(names: string[], refusalOf: (name: string) => string | undefined, tolerance: number): void {
  const refusers = names.filter(refusalOf);
  if (100 * refusers.length <= tolerance * names.length) return;
  const others = refusers.length > 1 ? `, one of ${refusers.length},` : "";
  throw new OrixError(`"${refusers[0]}"${others} ${refusalOf(refusers[0])}.`);
}

function checkWishes({ canary = 1, tolerance = 0, trialMs = 1, silenceMs = 1 }: Wishes): void {
  if (!(canary > 0 && canary <= 100)) throw new UsageError("The canaries are a percentage above 0, such as 5.");
  if (!(tolerance >= 0 && tolerance < 100)) throw new UsageError("The tolerance is a percentage below 100, such as 2.");
  if (![trialMs, silenceMs].every((ms) => ms >= 1 && ms <= WAIT_MS_MAX))
    throw new UsageError(`The trial and the silence each last up to ${WAIT_MS_MAX / 86_400_000} days, such as 10m.`);
}

function record({ store, who, utcMs }: Admin, action: string, id: number, detail: string, writes: Write[]) {
  return recordAction(store, { action: `rollout-${action}`, who, subject: String(id), detail }, utcMs, writes);
}

export async function startRollout(admin: Admin, release: Release, wishes: Wishes = {}): Promise<Status> {
  checkWishes(wishes);
  const { store, who, utcMs } = admin;
  const { number, key, sealed } = release;
  const { namespace } = sealed[0].bundle.schema;
  const senders = await sendersOf(store);
  // Canaries are spread over the fleet, and are others each time.
  const places = (await targetsOf(store, senders, namespace, wishes)).map((name) => ({
    name,
    lot: sha256(Buffer.from(`${number} ${name}`)).readUInt32BE(),
  }));
  const names = places.sort((a, b) => a.lot - b.lot).map(({ name }) => name);
  const { canary = CANARY_PERCENT, tolerance = TOLERANCE_PERCENT, forget = [] } = wishes;
  const { trialMs = TRIAL_MS, silenceMs = SILENCE_MS } = wishes;
  const terms: stored.RolloutTerms = {
    version: 1,
    namespace,
    number,
    key,
    seals: sealed.map(({ seal }) => hex(seal)),
    targets: names.length,
    canaries: Math.ceil((names.length * canary) / 100),
    trialMs,
    silenceMs,
    tolerance,
    forget,
    who,
    startedMs: utcMs,
  };
  checkRefusals(names, await foreseeRefusals(store, senders, release, forget), tolerance);
  await store.commit(
    [],
    sealed.map(({ bundle }) => addBundle(bundle)),
  );
  const id = ((await stored.allRollouts(store)).at(-1)?.id ?? 0) + 1;
  const detail = `release ${number} of ${hex(sealed[0].bundle.digest)}, by ${key}`;
  await record(admin, "start", id, detail, stored.addRollout(id, terms, names));
  return rolloutStatus(store, id);
}

/** By default, the newest. */
async function find(store: Store, id: number | undefined): Promise<stored.Rollout> {
  const rollout = id === undefined ? (await stored.allRollouts(store)).at(-1) : await stored.readRollout(store, id);
  if (rollout) return rollout;
  throw new OrixError(`There is no roll-out${id === undefined ? " yet" : ` ${id}`}. "orix rollout list" shows them.`);
}

async function describe(store: Store, { id, phase, isHalted, reason, terms }: stored.Rollout): Promise<Status> {
  const { version: _, seals, startedMs, ...rest } = terms;
  const { stages } = await stored.countTargets(store, id, terms.targets);
  const troubled = await stored.troubledTargets(store, id, TROUBLES_MAX);
  return {
    id,
    phase,
    isHalted,
    reason,
    ...rest,
    pack: hex(statementOf(Buffer.from(seals[0], "hex")).pack),
    started: new Date(startedMs).toISOString(),
    stages: Object.fromEntries(Object.entries(stages).filter(([, count]) => count > 0)),
    troubles: troubled.map(({ name, stage, reason }) => ({ name, stage, reason })),
  };
}

export async function rolloutStatus(store: Store, id?: number): Promise<Status> {
  return describe(store, await find(store, id));
}

export async function listRollouts(store: Store): Promise<Status[]> {
  return Promise.all((await stored.allRollouts(store)).map((rollout) => describe(store, rollout)));
}

export const CHANGES = ["halt", "resume", "rollback"] as const;

export async function changeRollout(admin: Admin, change: (typeof CHANGES)[number], which?: number): Promise<Status> {
  const { id, phase, terms } = await find(admin.store, which);
  if (phase === "rolling-back" || phase === "rolled-back") {
    throw new OrixError(`Roll-out ${id} has been rolled back. To try again, sign the pack anew and start another.`);
  }
  const { stages, holding } = await stored.countTargets(admin.store, id, terms.targets);
  if (change === "rollback" && stages.updated > 0 && holding === 0) {
    throw new OrixError(
      `A later roll-out has taken over the targets of roll-out ${id}. To go back, sign the older pack anew and roll it out.`,
    );
  }
  const writes =
    change === "rollback"
      ? stored.beginRollback(id, `an admin (${admin.who}) asked`)
      : [stored.setHalted(id, change === "halt")];
  await record(admin, change, id, "", writes);
  return rolloutStatus(admin.store, id);
}
