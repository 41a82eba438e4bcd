// Starts, halts, rolls back and describes roll-outs. It needs only the store, so any hub or the command line may do it.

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
import type { RolloutStatus } from "./answers.ts";
import { CANARY_PERCENT, SILENCE_MS, TOLERANCE_PERCENT, TRIAL_MS, TROUBLES_MAX, WAIT_MS_MAX } from "./limits.ts";

export interface RolloutActor {
  store: Store;
  who: string;
  utcMs: number;
}

export interface RolloutOptions {
  /** Names, which may end in "*". By default, every sender of the release's namespace. */
  to?: string[];
  /** And those that have this tag, or an entity with it. Those of another namespace are passed over. */
  tag?: string;
  /** In percent. */
  canary?: number;
  tolerance?: number;
  trialMs?: number;
  silenceMs?: number;
  /** The state that the change of pack is allowed to lose. */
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
  { to, tag }: RolloutOptions,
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

/** Gives a function that says why a target will refuse the release, if the hub can tell beforehand. */
async function predictRefusals(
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

/** A roll-out that too many would refuse is not started, since it would supersede their earlier roll-out. */
function checkRefusals(names: string[], refusalOf: (name: string) => string | undefined, tolerance: number): void {
  const refusers = names.filter(refusalOf);
  if (100 * refusers.length <= tolerance * names.length) return;
  const others = refusers.length > 1 ? `, one of ${refusers.length},` : "";
  throw new OrixError(`"${refusers[0]}"${others} ${refusalOf(refusers[0])}.`);
}

function checkOptions({ canary = 1, tolerance = 0, trialMs = 1, silenceMs = 1 }: RolloutOptions): void {
  if (!(canary > 0 && canary <= 100)) throw new UsageError("The canaries are a percentage above 0, such as 5.");
  if (!(tolerance >= 0 && tolerance < 100)) throw new UsageError("The tolerance is a percentage below 100, such as 2.");
  if (![trialMs, silenceMs].every((ms) => ms >= 1 && ms <= WAIT_MS_MAX))
    throw new UsageError(`The trial and the silence each last up to ${WAIT_MS_MAX / 86_400_000} days, such as 10m.`);
}

function record(
  { store, who, utcMs }: RolloutActor,
  action: string,
  id: number,
  detail: string,
  writes: Write[],
): Promise<void> {
  return recordAction(store, { action: `rollout-${action}`, who, subject: String(id), detail }, utcMs, writes);
}

export async function startRollout(
  actor: RolloutActor,
  release: Release,
  options: RolloutOptions = {},
): Promise<RolloutStatus> {
  checkOptions(options);
  const { store, who, utcMs } = actor;
  const { number, key, sealed } = release;
  const { namespace } = sealed[0].bundle.schema;
  const senders = await sendersOf(store);
  // Ordering by a hash spreads the canaries over the fleet, and picks different ones for each release.
  const ranked = (await targetsOf(store, senders, namespace, options)).map((name) => ({
    name,
    rank: sha256(Buffer.from(`${number} ${name}`)).readUInt32BE(),
  }));
  const names = ranked.sort((a, b) => a.rank - b.rank).map(({ name }) => name);
  const { canary = CANARY_PERCENT, tolerance = TOLERANCE_PERCENT, forget = [] } = options;
  const { trialMs = TRIAL_MS, silenceMs = SILENCE_MS } = options;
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
  checkRefusals(names, await predictRefusals(store, senders, release, forget), tolerance);
  const bundles = sealed.map(({ bundle }) => addBundle(bundle));
  await store.commit([], bundles);
  const id = ((await stored.allRollouts(store)).at(-1)?.id ?? 0) + 1;
  const detail = `release ${number} of ${hex(sealed[0].bundle.digest)}, by ${key}`;
  await record(actor, "start", id, detail, stored.addRollout(id, terms, names));
  return rolloutStatus(store, id);
}

/** By default, the newest. */
async function find(store: Store, id: number | undefined): Promise<stored.Rollout> {
  const rollout = id === undefined ? (await stored.allRollouts(store)).at(-1) : await stored.readRollout(store, id);
  if (rollout) return rollout;
  throw new OrixError(`There is no roll-out${id === undefined ? " yet" : ` ${id}`}. "orix rollout list" shows them.`);
}

async function describe(store: Store, { id, phase, isHalted, reason, terms }: stored.Rollout): Promise<RolloutStatus> {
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

export async function rolloutStatus(store: Store, id?: number): Promise<RolloutStatus> {
  return describe(store, await find(store, id));
}

export async function listRollouts(store: Store): Promise<RolloutStatus[]> {
  return Promise.all((await stored.allRollouts(store)).map((rollout) => describe(store, rollout)));
}

export const CHANGES = ["halt", "resume", "rollback"] as const;

export async function changeRollout(
  actor: RolloutActor,
  change: (typeof CHANGES)[number],
  which?: number,
): Promise<RolloutStatus> {
  const { id, phase, terms } = await find(actor.store, which);
  if (phase === "rolling-back" || phase === "rolled-back") {
    throw new OrixError(`Roll-out ${id} has been rolled back. To try again, sign the pack anew and start another.`);
  }
  const { stages, holding } = await stored.countTargets(actor.store, id, terms.targets);
  if (change === "rollback" && stages.updated > 0 && holding === 0) {
    throw new OrixError(
      `A later roll-out has taken over the targets of roll-out ${id}. To go back, sign the older pack anew and roll it out.`,
    );
  }
  const writes =
    change === "rollback"
      ? stored.beginRollback(id, `an admin (${actor.who}) asked`)
      : [stored.setHalted(id, change === "halt")];
  await record(actor, change, id, "", writes);
  return rolloutStatus(actor.store, id);
}
