// When to send the oldest unacknowledged frame: at once, then after 1, 3, 7, 15… timeouts.
// The times follow from when it began to wait, so a deep sleep does not make the device forget to back off.

import { TIMEOUT_MS } from "../abi/config";
import { config } from "./config";
import { RESEND_WAIT_MS_MAX } from "./limits";
import { setWaitingSince } from "./position";

export let resendTime: i64 = 0;
let waitMs: u32 = 0;
let isUrgent = false;

export function startWaiting(time: i64): void {
  setWaitingSince(time);
  resendTime = time;
  waitMs = config(TIMEOUT_MS);
}

/** Asks for one more attempt now, which leaves the others as they are. */
export function urgeSend(): void {
  isUrgent = true;
}

/** Whether an attempt has come due since the last call. */
export function takeSendDue(now: i64): bool {
  let isDue = isUrgent;
  for (isUrgent = false; resendTime <= now; isDue = true) {
    resendTime += waitMs;
    if (waitMs < RESEND_WAIT_MS_MAX) waitMs <<= 1;
  }
  return isDue;
}
