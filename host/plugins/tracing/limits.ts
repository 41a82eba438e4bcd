/** A collector that takes longer loses those spans. */
export const ANSWER_MS_MAX = 10_000;

/** Spans that wait for the collector. More are dropped: they are no part of the record. */
export const SPANS_MAX = 2048;
