// What a roll-out learns from its targets' logs, and not from their reports.

import type { OnFrame } from "../../runtime/outbox/log-appender.ts";
import { askAgain, markTrapped } from "../../store/rollouts.ts";

/** The kernel stops a system that runs out of gas and goes on; and a target may leave a release long after its trial. */
export const rolloutWatcher: OnFrame = ({ log, frame, world, events }, commit) => {
  if (
    frame.kind === "base" &&
    (frame.cause === "upgrade" || frame.cause === "gap" || (frame.cause === "start" && log.serial > 1))
  )
    commit.writes.push(askAgain(log.device, frame.packDigest));
  const event = events.find(({ kind }) => kind === "out-of-gas");
  if (!event) return;
  const reason = `${event.rule ?? "its timers or messages"} ran out of gas at ${event.time}`;
  commit.writes.push(markTrapped(log.device, world.kernel.program.digest, reason));
};
