// The server's connections: to its broker, and to the upstream hub.

import { randomBytes } from "node:crypto";
import { pemsOf } from "../readings/yaml/pems.ts";
import type { OnNotice } from "../runtime/notice.ts";
import type { Upstream } from "../runtime/options.ts";
import { siteTopic } from "../runtime/outbox/publisher.ts";
import { brokerPassword, readCredentials } from "../sync/credentials.ts";
import type { EmbeddedBus, EmbeddedOptions } from "../sync/embedded.ts";
import { connectMqtt, type MqttLink, type MqttOptions } from "../sync/mqtt.ts";
import { MqttBus } from "../sync/mqtt-bus.ts";
import { CLIENT_ID_PREFIX } from "../sync/topics.ts";
import type { Config } from "./config/shape.ts";
import { isOneOfSeveral } from "./hubs.ts";

/** `section` is where in the configuration the connection is set. */
export function connectionFault({ name, message }: Error, section: string): string {
  if (!/self.signed certificate|unable to (verify the first|get local issuer) certificate/.test(message))
    return message || `${name}: no connection`;
  return `${message}. To trust it, give that certificate, or its authority's, as "${section}.tls.ca".`;
}

function reports(cause: string, subject: string, onNotice: OnNotice): MqttOptions {
  return {
    onConnect: () => onNotice({ kind: "news", cause, subject, reason: "connected" }),
    onError: (error) => onNotice({ kind: "failure", cause, subject, reason: connectionFault(error, cause) }),
  };
}

export async function openBus(
  config: Config,
  signIn: EmbeddedOptions["signIn"],
  onNotice: OnNotice,
): Promise<MqttBus | EmbeddedBus> {
  const { name, broker } = config;
  const { url, listen, username, password } = broker;
  const tls = pemsOf(broker.tls);
  if (url) {
    const status = { topic: siteTopic(name, "status"), online: "online", offline: "offline" };
    // Hubs share a name, and a broker lets only one client have an id. They have no sensors to keep a queue for.
    const suffix = isOneOfSeveral(config) ? `-${randomBytes(6).toString("hex")}` : "";
    const login = { clientId: `${CLIENT_ID_PREFIX}${name}${suffix}`, username, password: password?.text };
    return new MqttBus(url, { ...login, tls, status, ...reports("broker", url, onNotice) }, suffix !== "");
  }
  const { EmbeddedBus } = await import("../sync/embedded.ts");
  return new EmbeddedBus({
    ...listen!,
    tls: tls && { ...tls, requestCert: Boolean(tls.ca) },
    signIn,
    onRefusal: (cause, subject, reason) => onNotice({ kind: "refusal", cause, subject, reason }),
  });
}

/** Credentials that cannot be used stop the forwarding, but not the alarms. */
export function openUpstream({ upstream }: Config, onNotice: OnNotice): (Upstream & { link: MqttLink }) | undefined {
  if (!upstream) return undefined;
  const { url, heartbeat, join, username, password } = upstream;
  const credentials = readCredentials(upstream.credentials.text ?? "");
  if (!credentials) {
    const reason = 'nothing is forwarded, as the credentials are not those that "orix device add" prints on the hub';
    onNotice({ kind: "failure", cause: "upstream", subject: url, reason });
    return undefined;
  }
  const login = { username: username ?? credentials.name, password: password?.text ?? brokerPassword(credentials.key) };
  const link = connectMqtt(url, {
    ...login,
    protocolVersion: 5,
    tls: pemsOf(upstream.tls),
    ...reports("upstream", url, onNotice),
  });
  return { link, credentials, heartbeatMs: heartbeat, join };
}
