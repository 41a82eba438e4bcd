/** A webhook that takes longer is tried again, since later events wait behind it. */
export const ANSWER_MS_MAX = 10_000;
