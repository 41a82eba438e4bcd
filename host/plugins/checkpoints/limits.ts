/** How often heads go into the tree. Each time costs a gateway about a kilobyte of its uplink, and only if one changed. */
export const CHECKPOINT_MS = 3_600_000;

/** How long the hub's cosignature is waited for. */
export const WITNESS_WAIT_MS = 5000;

/** A gateway signs once a period, and may miss one. */
export const UNWITNESSED_PERIODS = 3;
