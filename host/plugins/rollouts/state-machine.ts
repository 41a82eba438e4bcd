// The state machines of a canary roll-out, as functions with no I/O: each target's stage after a report or an
// unanswered poll, and the roll-out's phase from the counts of those stages.

import { CHUNK_BYTES } from "../../runtime/gateway/limits.ts";
import type { Phase, Rollout, RolloutCounts, RolloutTarget } from "../../store/rollouts.ts";
import type { UpdateOrder, UpdateReport } from "../../sync/orders.ts";
import { POLL_MS_MAX, POLLS_IN_SILENCE } from "./limits.ts";

/** What to send to one target; "current" if it has the pack already; or why it cannot have it. */
export type UpdatePayload =
  { seal: Uint8Array; bytes: Uint8Array; digest: Uint8Array } | "current" | { refusal: string };

export interface TargetTransition {
  target: RolloutTarget;
  order?: UpdateOrder;
}

export interface ReceivedReport {
  report: UpdateReport;
  nowMs: number;
  /** How many frames of the target's log this hub has verified. */
  frames: number;
  payload(): Promise<UpdatePayload>;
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

/** A target is polled until it reaches a final stage, or in a roll-back, until it has left the release. */
export function needsPolling(rollout: Rollout, target: RolloutTarget): boolean {
  if (isRollingBack(rollout)) return target.holds === 1;
  return hasSwitched(target) ? target.holds === 1 : ["waiting", "unreached", "loading"].includes(target.stage);
}

/** A halt stops downloads. Trials that have begun go on, since their targets would otherwise fall back. */
export function isPaused(rollout: Rollout, target: RolloutTarget): boolean {
  return rollout.isHalted && !hasSwitched(target);
}

/** It backs off for a target that has stopped answering. */
export function pollDelayMs({ terms }: Rollout, { misses }: RolloutTarget): number {
  const periodMs = Math.ceil(terms.silenceMs / POLLS_IN_SILENCE);
  return Math.min(periodMs * Math.max(1, misses / POLLS_IN_SILENCE) ** 2, Math.max(periodMs, POLL_MS_MAX));
}

/** Each poll counts as a miss until a report answers it. */
export function afterPoll(rollout: Rollout, target: RolloutTarget): RolloutTarget {
  const asked = { ...target, misses: target.misses + 1 };
  if (target.misses < POLLS_IN_SILENCE || isRollingBack(rollout)) return asked;
  if (!hasSwitched(target)) return { ...asked, stage: "unreached" };
  return { ...asked, stage: "silent", reason: "after it switched, no report or no frame that replays came from it" };
}

function afterRollbackReport(
  { terms: { number } }: Rollout,
  target: RolloutTarget,
  { stage, number: reported }: UpdateReport,
): TargetTransition {
  const holds = reported === number && (stage === "loading" || stage === "trial" || stage === "kept");
  if (holds) return { target: { ...target, holds: 1, misses: 0 } };
  if (!target.holds) return { target };
  if (reported === number && stage === "trapped")
    return { target: { ...target, holds: 0, stage, reason: FAILURES.trapped[1] } };
  return { target: { ...target, holds: 0, stage: target.reason ? target.stage : "restored" } };
}

/** A report counts only once the hub has received and replayed the frames that the previous report announced. */
function afterTrialReport(
  { terms }: Rollout,
  target: RolloutTarget,
  { report, nowMs, frames }: ReceivedReport,
): TargetTransition {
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

async function afterLoadingReport(
  { terms }: Rollout,
  target: RolloutTarget,
  { report, frames, payload }: ReceivedReport,
): Promise<TargetTransition> {
  const made = await payload();
  if (made === "current") return { target: { ...target, stage: "current", holds: 0 } };
  if ("refusal" in made) return { target: { ...target, stage: "refused", reason: made.refusal } };
  const { number, trialMs, silenceMs } = terms;
  const { seal, bytes, digest } = made;
  const loading: RolloutTarget = { ...target, stage: "loading", reason: "", holds: 1, misses: 0 };
  // It is on trial with another release, and takes no offer until that is over.
  if (report.number !== number && report.stage === "trial") return { target: { ...target, misses: 0 } };
  // Wait for its backlog, which would delay the new pack's frames and make it seem silent.
  const awaited = Math.min(target.awaited || report.frames, report.frames);
  if (report.number !== number && frames < awaited) return { target: { ...target, awaited } };
  const offer = { seal, deadlineMs: 2 * (trialMs + silenceMs), bytes: bytes.length, image: digest };
  if (report.number !== number) return { target: loading, order: { type: "offer", ...offer } };
  const { offset } = report;
  const data = bytes.subarray(offset, offset + Math.min(report.chunkBytes, CHUNK_BYTES));
  const stage = offset + data.length < bytes.length ? "loading" : "switching";
  return { target: { ...loading, stage }, order: data.length ? { type: "chunk", number, offset, data } : undefined };
}

export async function afterReport(
  rollout: Rollout,
  target: RolloutTarget,
  received: ReceivedReport,
): Promise<TargetTransition> {
  const { report } = received;
  const { number } = rollout.terms;
  if (isRollingBack(rollout)) return afterRollbackReport(rollout, target, report);
  if (target.place >= rollout.reach || !needsPolling(rollout, target)) return { target };
  if (report.number > number) {
    const reason = `it has taken release ${report.number}, which is newer`;
    return { target: { ...target, stage: "refused", reason, holds: 0 } };
  }
  if (report.number === number && report.stage !== "loading" && report.stage !== "none") {
    if (report.stage === "trial") return afterTrialReport(rollout, target, received);
    if (report.stage === "kept") return { target: { ...target, stage: "updated", reason: "", holds: 1 } };
    const [stage, reason] = FAILURES[report.stage];
    return { target: { ...target, stage, reason, holds: 0 } };
  }
  // A target on trial can send such a report only late or replayed. A halt stops downloads.
  if (target.stage === "trial" || rollout.isHalted) return { target };
  return afterLoadingReport(rollout, target, received);
}

/** Why the roll-out must be rolled back, if it must. One trap is enough, since it is the pack's own doing. */
export function rollbackReasonOf({ terms }: Rollout, { stages }: RolloutCounts): string | undefined {
  const { trapped, silent, refused, loading, switching, trial, updated } = stages;
  const begun = trapped + silent + refused + loading + switching + trial + updated;
  if (trapped) return `the pack trapped on ${trapped} of ${begun}`;
  // Targets that refuse answer soonest, so their share is of all that take part, begun or not.
  if (100 * (silent + refused) <= terms.tolerance * (begun + stages.waiting)) return undefined;
  return `${silent} fell silent and ${refused} refused it, of ${begun + stages.waiting}`;
}

/** A canary that cannot try the pack is replaced by the next target, which extends the reach. */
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
