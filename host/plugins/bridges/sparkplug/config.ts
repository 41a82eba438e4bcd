import * as z from "zod";
import { pemsOf } from "../../../readings/yaml/pems.ts";
import { login, parsed, period, section, text, url } from "../../../readings/yaml/shapes.ts";
import type { MqttOptions } from "../../../sync/mqtt.ts";
import type { PlanContext } from "../bridge.ts";
import { exposedWorlds } from "../config-checks.ts";

const id = parsed('an id with no "/", "+" or "#"', (given) => (/^[^/+#\p{Cc}]+$/u.test(given) ? given : undefined));

export const shape = section({
  group: id.default("orix"),
  node: id.optional(),
  primary: id.optional(),
  url: url("mqtt", "mqtts").optional(),
  ...login,
  worlds: z.array(text, "Give a list of worlds.").optional(),
  every: period.default(1000),
});

export interface SparkplugPlan {
  group: string;
  node: string;
  /** The id of the host application to wait for. */
  primary?: string;
  /** By default, the site's broker. */
  url?: string;
  login: Pick<MqttOptions, "username" | "password" | "tls">;
  worlds: string[];
  every: number;
}

export function plan(given: z.output<typeof shape>, context: PlanContext): SparkplugPlan {
  const { config, isBrokerLocal, fail } = context;
  const { broker } = config;
  const { group, node = config.name, primary, url, every } = given;
  if (group === "STATE") fail(["group"], "Host applications have the topics under STATE. Choose another group.");
  if (!url && (given.username || given.password || given.tls))
    fail([], 'A login here is for another broker than the site\'s. Give its "url" too.');
  if (!url && !broker.url && (broker.tls || (!broker.username && !isBrokerLocal)))
    fail(
      [],
      'The node needs its own connection. Give the embedded broker a "username", and with TLS, give "url" here.',
    );
  context.readTls(["tls"], given.tls, url);
  const { username, password, tls } = url ? given : broker;
  const own = { username, password: password?.text, tls: pemsOf(tls) };
  return { group, node, primary, url, login: own, worlds: exposedWorlds(given.worlds, context), every };
}
