/** Something that an operator should know. A flood of input can cause a flood of these. */
export interface Notice {
  /**
   * refusal: input was left out. advice: a setting should change. failure: the site's own part failed, and will be
   * tried again. fork: a device sent two different frames for one slot. news: all is well, but something has changed.
   */
  kind: "refusal" | "advice" | "failure" | "fork" | "news";
  /** One of a few fixed words, to count by. */
  cause: string;
  /** The world, device, topic or consumer. */
  subject: string;
  reason: string;
}

export type OnNotice = (notice: Notice) => void;
