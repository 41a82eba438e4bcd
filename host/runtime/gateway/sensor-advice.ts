// What a message shows of a sensor's settings that can cost readings.

import type { Mapped } from "../../readings/payloads/mapper.ts";
import type { Delivery } from "../../sync/link.ts";

interface Advice {
  cause: string;
  reason: string;
}

export function adviceOn({ source, isTimed }: Mapped, { topic, qos }: Delivery): Advice[] {
  const isZigbee = topic.startsWith("zigbee2mqtt/") || /^zigbee/i.test(source.preset ?? "");
  const advice: Advice[] = [];
  if (qos === 0) {
    const remedy = isZigbee ? 'Set "qos: 1" under device_options in Zigbee2MQTT' : "Set the sensor to publish at QoS 1";
    const reason = `it comes at QoS 0, so the broker drops it while this server is away. ${remedy}.`;
    advice.push({ cause: "qos-0", reason });
  }
  if (isZigbee && !isTimed) {
    const remedy = 'Set "last_seen: ISO_8601" under advanced in Zigbee2MQTT.';
    const reason = `it has no last_seen, so a cached state looks like a new one. ${remedy}`;
    advice.push({ cause: "last-seen", reason });
  }
  return advice;
}
