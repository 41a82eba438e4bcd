// What a gateway does with a time in which it could not hear its sensors. Only the fast build takes these inputs.
//
// `defer` puts the entities' clocks back, so that their timers wait for readings that a broker has queued.
// `mute` stops the count of each silence that only raises an alarm.

import { LAG, NOW, USED } from "../abi/world";
import { ABSENT } from "../math/fixed";
import { get, select, selected, set } from "../world/columns";
import { isAlive } from "../world/entities";
import { count, word } from "../world/layout";
import { NEVER } from "../world/limits";
import { at } from "./instant";
import { catchUpTo, tickNow } from "./tick";

/** A muted silence keeps this, less the time that it had counted, in place of its start. */
const MUTED: i64 = 4 * NEVER;
/** The same for a silence that had run its time. Its alarm stays on until a reading comes. */
export const MUTED_ELAPSED: i64 = 8 * NEVER;

/** During the tick of a `mute` input: 1 to mute, -1 to unmute. It is no part of any state. */
let change: i32 = 0;

/** To be called before any input, as a trap may have cut a tick short. */
export function forgetMute(): void {
  change = 0;
}

/** Whether the silence whose start is in `column` is muted. */
export function isMuted(column: i32, restart: bool): bool {
  const start = get(column);
  if (start < 2 * NEVER) {
    if (change <= 0 || start == ABSENT) return false;
    set(column, start == -2 * NEVER ? MUTED_ELAPSED : MUTED - (at - start));
  } else if (change < 0) {
    set(column, start == MUTED_ELAPSED ? -2 * NEVER : at - (MUTED - start));
    return false;
  } else if (restart) set(column, MUTED);
  return true;
}

function muteSelected(isOn: bool): void {
  if (!isAlive(selected())) return;
  change = isOn ? 1 : -1;
  tickNow();
  change = 0;
}

export function mute(isOn: bool, isOneEntity: bool): void {
  if (isOneEntity) muteSelected(isOn);
  for (let index: u32 = 0; !isOneEntity && index < count(USED); index++) {
    select(index);
    muteSelected(isOn);
  }
}

/**
 * Puts every entity's clock back by `ms`; or if that is negative, forward again. An entity that is less far behind
 * has had a reading meanwhile. It keeps a lag of up to `keptMs`, and otherwise comes to the present.
 */
export function defer(ms: i64, keptMs: i64): void {
  for (let index: u32 = 0; index < count(USED); index++) {
    if (!isAlive(index)) continue;
    select(index);
    const before = get(LAG);
    const lag = before + ms >= 0 ? min(before + ms, NEVER - 1) : before > keptMs ? 0 : before;
    if (lag < before) catchUpTo(word(NOW) - lag);
    if (!isAlive(index)) continue;
    set(LAG, lag);
    // The timer queue needs no telling of a deadline that has moved later.
    if (lag < before) tickNow();
  }
}
