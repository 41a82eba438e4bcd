import type * as z from "zod";
import { pemsOf } from "../../../readings/yaml/pems.ts";
import { address, byName, list, secret, section, text, whole } from "../../../readings/yaml/shapes.ts";
import type { PlanContext, SectionPath } from "../bridge.ts";
import { tokenText } from "../config-checks.ts";
import { POSTS_PER_SECOND, TOKEN_CHARACTERS_MIN } from "../limits.ts";

export const shape = section({
  listen: address,
  token: secret.optional(),
  senders: byName(section({ token: secret, topics: list(text) })).default({}),
  rate: whole(1_000_000).default(POSTS_PER_SECOND),
  tls: section({ cert: secret, key: secret }).optional(),
});

export interface HttpSender {
  name: string;
  token: string;
  /** MQTT filters. */
  topics: string[];
}

export interface HttpPlan {
  listen: { host: string; port: number };
  senders: HttpSender[];
  rate: number;
  tls: ReturnType<typeof pemsOf>;
}

const FILTER = /^(?:(?:\+|[^+#{}/]*)\/)*(?:[+#]|[^+#{}/]*)$/;

export function plan({ listen, token, senders, rate, tls }: z.output<typeof shape>, context: PlanContext): HttpPlan {
  const { config, worlds, fail } = context;
  if (!worlds.some(({ sources }) => sources.length))
    fail([], 'Posts go through the "sources" of worlds, and there are none. Add one, such as "topic: sensors/{id}".');
  const taken = [config.http.token?.text, config.broker.password?.text];
  function senderOf(name: string, given: z.output<typeof secret>, topics: string[], path: SectionPath): HttpSender {
    const own = tokenText(given, [...path, "token"], context);
    if (own.length < TOKEN_CHARACTERS_MIN)
      fail([...path, "token"], `Give at least ${TOKEN_CHARACTERS_MIN} characters, such as from: openssl rand -hex 16`);
    if (taken.includes(own)) fail([...path, "token"], "This token has another use too. Give each its own.");
    if (topics.length === 0 || !topics.every((filter) => FILTER.test(filter)))
      fail([...path, "topics"], "Give the topics that it may post to, as MQTT filters such as [sensors/shed/#].");
    taken.push(own);
    return { name, token: own, topics };
  }
  const all = Object.entries(senders).map(([name, each]) => senderOf(name, each.token, each.topics, ["senders", name]));
  if (token) all.push(senderOf("token", token, ["#"], []));
  if (all.length === 0) fail([], 'Posting needs a token. Write: token: { secret: http-in }, or list "senders".');
  context.readTls(["tls"], tls, undefined);
  return { listen, senders: all, rate, tls: pemsOf(tls) };
}
