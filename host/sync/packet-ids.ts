// MQTT marks no dropped message. But Mosquitto numbers each message for a client before it tries to queue it, so one
// that it drops leaves a gap in the packet ids. Other brokers choose ids in other ways, so a gap counts only on a
// connection whose first ids came in a row.

import { IDS_IN_A_ROW, RECEIVE_MAXIMUM } from "./limits.ts";

const IDS = 65_535;

/** Makes a function, for one connection, that takes each packet id and gives how many were skipped before it. */
export function gapCounter(): (packetId: number) => number {
  let last = 0;
  let inARow = 0;
  let isSequential = true;
  return (packetId) => {
    const skipped = last && (packetId - last - 1 + IDS) % IDS;
    // Some brokers take the lowest id that is free, and so stay within the client's window.
    const isReused = packetId <= last && last <= RECEIVE_MAXIMUM;
    last = packetId;
    if (skipped === 0) inARow++;
    else if (isReused || inARow < IDS_IN_A_ROW) isSequential = false;
    return isSequential ? skipped : 0;
  };
}
