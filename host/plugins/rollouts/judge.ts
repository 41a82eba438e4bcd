// What a roll-out makes of a report, of a silence, and of its targets as a whole. Nothing here reads or sends.

import { CHUNK_BYTES } from "../../runtime/gateway/limits.ts";
import type { Phase, Rollout, RolloutCounts, RolloutTarget } from "../../store/rollouts.ts";
import type { UpdateOrder, UpdateReport } from "../../sync/orders.ts";
import { ASK_MS_MAX, ASKS_IN_SILENCE } from "./limits.ts";

/** What one target is to be sent; or that it has the pack, or why it cannot have it. */
export type Parcel = { seal: Uint8Array; bytes: Uint8Array; digest: Uint8Array } | "current" | { refusal: string };

export interface Verdict {
  target: RolloutTarget;
  order?: UpdateOrder;
}

export interface Heard {
  report: UpdateReport;
  nowMs: number;
  /** Of the target's log, as this hub has checked them. */
  frames: number;
  parcel(): Promise<Parcel>;
}

const FAILURES = {
  trapped: ["trapped", "the pack trapped, and it fell back"],
  unconfirmed: ["silent", "its trial was not confirmed in time, and it fell back"],
  unfit: ["refused", "the pack does not fit it, or would not start there"],
  untrusted: ["refused", "it does not trust the release's key"],
  reverted: ["refused", "it has given this release up, or its pack was changed on site; sign the pack anew"],
} as const;

export function isRollingBack({ phase }: Rollout): boolean {
  return phase === "rolling-back" || phase === "rolled-back";
}

const hasSwitched = ({ stage }: RolloutTarget): boolean => ["switching", "trial", "silent"].includes(stage);

/** A halt stops downloads. Trials that have begun are seen through, since they would otherwise fall back. */
export function isAsked(rollout: Rollout, target: RolloutTarget): boolean {
  if (isRollingBack(rollout)) return target.holds === 1;
  return hasSwitched(target) ? target.holds === 1 : ["waiting", "unreached", "loading"].includes(target.stage);
}

export function isPaused(rollout: Rollout, target: RolloutTarget): boolean {
  return rollout.isHalted && !hasSwitched(target);
}

export function askAfterMs({ terms }: Rollout, { misses }: RolloutTarget): number {
  const periodMs = Math.ceil(terms.silenceMs / ASKS_IN_SILENCE);
  return Math.min(periodMs * Math.max(1, misses / ASKS_IN_SILENCE) ** 2, Math.max(periodMs, ASK_MS_MAX));
}

/** The target as it stands once it has been asked one more time. */
export function afterAsking(rollout: Rollout, target: RolloutTarget): RolloutTarget {
  const asked = { ...target, misses: target.misses + 1 };
  if (target.misses < ASKS_IN_SILENCE || isRollingBack(rollout)) return asked;
  if (!hasSwitched(target)) return { ...asked, stage: "unreached" };
  return { ...asked, stage: "silent", reason: "after it switched, no report or no frame that replays came from it" };
}

function undo({ terms: { number } }: Rollout, target: RolloutTarget, { stage, number: its }: UpdateReport): Verdict {
  const holds = its === number && (stage === "loading" || stage === "trial" || stage === "kept");
  if (holds) return { target: { ...target, holds: 1, misses: 0 } };
  if (!target.holds) return { target };
  if (its === number && stage === "trapped")
    return { target: { ...target, holds: 0, stage, reason: FAILURES.trapped[1] } };
  return { target: { ...target, holds: 0, stage: target.reason ? target.stage : "restored" } };
}

/** A report counts only once the frames that the one before it spoke of have come, and have been replayed. */
function watchTrial({ terms }: Rollout, target: RolloutTarget, { report, nowMs, frames }: Heard): Verdict {
  const { number, trialMs } = terms;
  const isNew = target.stage !== "trial" && target.stage !== "silent";
  if (!isNew && frames < target.awaited) return { target };
  const sinceMs = target.stage === "trial" ? target.sinceMs : nowMs;
  const next: RolloutTarget = {
    ...target,
    stage: "trial",
    reason: "",
    holds: 1,
    misses: 0,
    sinceMs,
    awaited: report.frames,
  };
  const isProven = target.stage === "trial" && nowMs - sinceMs >= trialMs;
  return { target: next, order: isProven ? { type: "keep", number } : undefined };
}

async function load({ terms }: Rollout, target: RolloutTarget, { report, frames, parcel }: Heard): Promise<Verdict> {
  const made = await parcel();
  if (made === "current") return { target: { ...target, stage: "current", holds: 0 } };
  if ("refusal" in made) return { target: { ...target, stage: "refused", reason: made.refusal } };
  const { number, trialMs, silenceMs } = terms;
  const { seal, bytes, digest } = made;
  const loading: RolloutTarget = { ...target, stage: "loading", reason: "", holds: 1, misses: 0 };
  // It is on trial with another release, and takes no offer until that is over.
  if (report.number !== number && report.stage === "trial") return { target: { ...target, misses: 0 } };
  // A backlog would hold up the new pack's frames, and pass for its silence.
  const awaited = Math.min(target.awaited || report.frames, report.frames);
  if (report.number !== number && frames < awaited) return { target: { ...target, awaited } };
  const offer = { seal, deadlineMs: 2 * (trialMs + silenceMs), bytes: bytes.length, image: digest };
  if (report.number !== number) return { target: loading, order: { type: "offer", ...offer } };
  const { offset } = report;
  const data = bytes.subarray(offset, offset + Math.min(report.chunkBytes, CHUNK_BYTES));
  const stage = offset + data.length < bytes.length ? "loading" : "switching";
  return { target: { ...loading, stage }, order: data.length ? { type: "chunk", number, offset, data } : undefined };
}

export async function judgeReport(rollout: Rollout, target: RolloutTarget, heard: Heard): Promise<Verdict> {
  const { report } = heard;
  const { number } = rollout.terms;
  if (isRollingBack(rollout)) return undo(rollout, target, report);
  if (target.place >= rollout.reach || !isAsked(rollout, target)) return { target };
  if (report.number > number) {
    const reason = `it has taken release ${report.number}, which is newer`;
    return { target: { ...target, stage: "refused", reason, holds: 0 } };
  }
  if (report.number === number && report.stage !== "loading" && report.stage !== "none") {
    if (report.stage === "trial") return watchTrial(rollout, target, heard);
    if (report.stage === "kept") return { target: { ...target, stage: "updated", reason: "", holds: 1 } };
    const [stage, reason] = FAILURES[report.stage];
    return { target: { ...target, stage, reason, holds: 0 } };
  }
  // From before its trial, and so late or replayed.
  if (target.stage === "trial" || rollout.isHalted) return { target };
  return load(rollout, target, heard);
}

/** Why the roll-out must be rolled back, if it must. One trap is enough, since it is the pack's own doing. */
export function faultOf({ terms }: Rollout, { stages }: RolloutCounts): string | undefined {
  const { trapped, silent, refused, loading, switching, trial, updated } = stages;
  const begun = trapped + silent + refused + loading + switching + trial + updated;
  if (trapped) return `the pack trapped on ${trapped} of ${begun}`;
  // Targets that refuse answer soonest, so their share is of all that take part, begun or not.
  if (100 * (silent + refused) <= terms.tolerance * (begun + stages.waiting)) return undefined;
  return `${silent} fell silent and ${refused} refused it, of ${begun + stages.waiting}`;
}

/** A canary that cannot try the pack makes way for another target. */
export function nextPhase(
  { phase, terms, reach }: Rollout,
  { stages, holding }: RolloutCounts,
): [Phase, reach: number] {
  if (phase === "rolling-back") return [holding ? phase : "rolled-back", reach];
  const isBusy = stages.waiting + stages.loading + stages.switching + stages.trial > 0;
  if (phase !== "canary") return [isBusy ? phase : "done", reach];
  const wanted = Math.min(terms.targets, terms.canaries + stages.unreached + stages.current + stages.superseded);
  if (wanted > reach) return [phase, wanted];
  const isProven = stages.updated > 0 || (reach === terms.targets && stages.unreached === 0);
  return !isBusy && isProven ? ["all", terms.targets] : [phase, reach];
}
