import { createHmac } from "node:crypto";
import { expect, test } from "vitest";
import {
  hubChannel,
  readControlMessage,
  relayChannels,
  senderChannel,
  writeControlMessage,
} from "../../../host/sync/control-channel.ts";
import { Listeners } from "../../../host/sync/listeners.ts";

const [gatewayKey, deviceKey] = [Buffer.alloc(32, 1), Buffer.alloc(32, 2)];
const message = { subject: "s", party: "p", body: Buffer.of(7) };

function network() {
  const listeners = new Listeners();
  return {
    publish: (topic, payload) => listeners.deliver(topic, payload),
    subscribe: (filter, onMessage) => listeners.add(filter, { onMessage }),
  };
}

test("a control message is CBOR and a tag, and is refused if it is changed, sent back or under another key", () => {
  const sent = Buffer.from(writeControlMessage(message, gatewayKey, "controlDown"));
  const cbor = Buffer.from("83617361704107", "hex");
  const tag = createHmac("sha256", gatewayKey).update("T").update(cbor).digest().subarray(0, 16);
  expect(sent).toEqual(Buffer.concat([cbor, tag]));
  expect(() => readControlMessage(sent, gatewayKey, "controlUp")).toThrow(/tag/);
  expect(() => readControlMessage(sent, deviceKey, "controlDown")).toThrow(/tag/);
  sent[6]++;
  expect(() => readControlMessage(sent, gatewayKey, "controlDown")).toThrow(/tag/);
});

test("a gateway passes control messages between its hub and its devices, each named as its reader knows it", () => {
  const [wide, local] = [network(), network()];
  const fail = (error) => expect.unreachable(error);
  const hub = hubChannel(wide, (name) => (name === "shop" ? gatewayKey : undefined), fail);
  const below = hubChannel(local, (name) => (name === "d1" ? deviceKey : undefined), fail);
  relayChannels(senderChannel(wide, { name: "shop", key: gatewayKey }, fail), below);
  const device = senderChannel(local, { name: "d1", key: deviceKey }, fail);
  const parties = [];
  device.handlers.set("s", (got) => void (parties.push(got.party) && device.send(got)));
  hub.handlers.set("s", (got) => void parties.push(got.party));
  expect(hub.send({ ...message, party: "shop/d1" })).toBe(true);
  expect(parties).toEqual(["", "shop/d1"]);
  expect(hub.send({ ...message, party: "other/d1" })).toBe(false);
});
