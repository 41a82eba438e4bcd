// Which sources take a topic. The answer is remembered, as a sensor uses the same topic again and again.

import { TOPICS_MAX } from "../limits.ts";
import type { PayloadShape } from "./rows.ts";
import type { Levels } from "./samples.ts";
import type { CompiledSource } from "./source.ts";

export interface TopicRoute<SourceState> {
  feed: SourceState;
  levels: Levels;
  shape: PayloadShape | undefined;
  /** Payloads that did not have the shape. */
  misses: number;
}

/** A source that feeds one named entity keeps its topics from the sources that make an entity for each id. */
export function router<SourceState extends CompiledSource>(
  feeds: SourceState[],
): (topic: string) => TopicRoute<SourceState>[] {
  const open: SourceState[] = [];
  const exact = new Map<string, SourceState[]>();
  for (const feed of feeds) {
    const [{ filter }] = feed.topics;
    if (feed.topics.length > 1 || /[+#]/.test(filter)) open.push(feed);
    else exact.set(filter, [...(exact.get(filter) ?? []), feed]);
  }
  const known = new Map<string, TopicRoute<SourceState>[]>();

  function find(topic: string): TopicRoute<SourceState>[] {
    const ways = [...(exact.get(topic) ?? []), ...open].flatMap((feed) => {
      const levels = feed.topics.map((each) => each.match(topic)).find(Boolean);
      return levels && !feed.ignored.some((each) => each.match(topic))
        ? { feed, levels: { ...levels }, shape: undefined, misses: 0 }
        : [];
    });
    const isClaimed = ways.some(({ feed }) => feed.name !== undefined);
    const kept = ways.filter(({ feed }) => !isClaimed || feed.name !== undefined).slice();
    if (known.size === TOPICS_MAX) known.clear();
    if (topic.length <= 256) known.set(topic, kept);
    return kept;
  }
  return (topic) => known.get(topic) ?? find(topic);
}
