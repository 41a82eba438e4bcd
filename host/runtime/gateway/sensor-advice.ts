// What a message shows of a sensor's settings that can cost readings, or hide a dead sensor.

import type { Mapped } from "../../readings/payloads/mapper.ts";
import type { Delivery } from "../../sync/link.ts";

interface Advice {
  cause: string;
  reason: string;
}

const NO_CACHE =
  'Set "cache_state: false" under advanced in Zigbee2MQTT. If Home Assistant needs that cache, list the measured ' +
  'keys under the device\'s "filtered_cache" instead.';

function qosRemedy(isZigbee: boolean, isTasmota: boolean): string {
  if (isZigbee) return 'Set "qos: 1" under device_options in Zigbee2MQTT';
  const queue = '"queue_qos0_messages true" in Mosquitto';
  return isTasmota ? `Tasmota has no other, so set ${queue}` : `Set the sensor to publish at QoS 1, or ${queue}`;
}

/** A number that is the same for messages of one source which would get the same advice. */
export function adviceKeyOf({ isTimed, isCached }: Mapped, { qos }: Delivery): number {
  return 1 << (Number(qos === 0) + 2 * Number(isTimed) + 4 * Number(isCached));
}

export function adviceOn({ source, isTimed, isCached }: Mapped, { topic, qos }: Delivery): Advice[] {
  const isZigbee = topic.startsWith("zigbee2mqtt/") || /^zigbee/i.test(source.preset ?? "");
  const isTasmota = /(?:^|\/)tele\/(?:.+\/)?SENSOR$/.test(topic) || /^tasmota/i.test(source.preset ?? "");
  const advice: Advice[] = [];
  if (qos === 0) {
    const reason = `it comes at QoS 0, so the broker drops it while this server is away. ${qosRemedy(isZigbee, isTasmota)}.`;
    advice.push({ cause: "qos-0", reason });
  }
  if (isZigbee && !isTimed) {
    const remedy = `Set "last_seen: ISO_8601" under advanced in Zigbee2MQTT. Its cache also hides a dead probe. ${NO_CACHE}`;
    advice.push({
      cause: "last-seen",
      reason: `it has no last_seen, so a queued state looks like a new one. ${remedy}`,
    });
  } else if (isCached) {
    const trouble =
      "Zigbee2MQTT sends its cached values again with each battery report, so a dead probe can look alive.";
    advice.push({ cause: "cache-state", reason: `${trouble} ${NO_CACHE}` });
  }
  return advice;
}
