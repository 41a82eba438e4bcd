import type * as z from "zod";
import { compileSource } from "../../../readings/payloads/source.ts";
import { flag, secret, section, text } from "../../../readings/yaml/shapes.ts";
import { siteTopic } from "../../../runtime/outbox/publisher.ts";
import { matches } from "../../../sync/topics.ts";
import type { PlanContext } from "../bridge.ts";
import { sinkUrl, tokenText } from "../config-checks.ts";
import type { SinkEndpoint } from "../sink.ts";

export const shape = section({
  topic: text.optional(),
  url: secret.optional(),
  token: secret.optional(),
  ca: secret.optional(),
  derived: flag.default(false),
});

export type SenmlPlan = ({ topic: string } | SinkEndpoint) & { derived: boolean };

function checkTopic(topic: string, { worlds, fail }: PlanContext): string {
  if (/^\$|^orix\/|[+#{}\p{Cc}]/u.test(topic))
    fail(["topic"], "Give a topic with no wildcard or braces, that is not under orix/.");
  for (const { name, bundle, sources } of worlds) {
    const filters = sources.flatMap((source) => compileSource(bundle.schema, source).topics);
    if (filters.some(({ filter }) => matches(filter, topic)))
      fail(["topic"], `A source of ${name} takes this topic, so each reading would come back. Choose another.`);
  }
  return topic;
}

export function plan({ topic, url, token, ca, derived }: z.output<typeof shape>, context: PlanContext): SenmlPlan {
  if (url ? topic : token || ca) context.fail([], 'Give either "topic", or "url" with its "token" and "ca".');
  if (!url) return { topic: topic ? checkTopic(topic, context) : siteTopic(context.config.name, "senml"), derived };
  const { href } = sinkUrl(url, context);
  context.readTls([], ca && { ca }, href);
  return {
    url: href,
    authorization: token && `Bearer ${tokenText(token, ["token"], context)}`,
    ca: ca?.text,
    derived,
  };
}
