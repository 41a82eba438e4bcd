import { EventEmitter } from "node:events";
import fc from "fast-check";
import { generate } from "mqtt-packet";
import { expect, test } from "vitest";
import { splitPublishes } from "../../../host/sync/publishes.ts";

const publish = fc.record({
  topic: fc.string({ unit: "grapheme", minLength: 1 }),
  payload: fc.constantFrom(0, 1, 120, 130, 17_000).map((length) => Buffer.alloc(length, length)),
  qos: fc.constantFrom(0, 1),
  retain: fc.boolean(),
  dup: fc.boolean(),
  messageId: fc.integer({ min: 1, max: 65_535 }),
  properties: fc.constantFrom(
    undefined,
    { contentType: "x".repeat(200) },
    {
      payloadFormatIndicator: true,
      messageExpiryInterval: 11,
      userProperties: { a: "\v" },
      subscriptionIdentifier: 300,
    },
  ),
});

test("packets that mqtt-packet writes are read alike, however the stream is cut", () => {
  const cuts = fc.array(fc.constantFrom(1, 2, 3, 50, 9000), { minLength: 1 });
  const property = fc.property(fc.constantFrom(4, 5), fc.array(publish), cuts, (protocolVersion, packets, sizes) => {
    const ping = generate({ cmd: "pingresp" });
    const bytes = Buffer.concat(
      packets.flatMap((packet) => [generate({ cmd: "publish", ...packet }, { protocolVersion }), ping]),
    );
    const socket = new EventEmitter();
    const taken = [];
    const { stream } = splitPublishes(socket, protocolVersion === 5, (delivery) => taken.push(delivery));
    for (let at = 0, i = 0; at < bytes.length; at += sizes[i++ % sizes.length]) {
      socket.emit("data", bytes.subarray(at, at + sizes[i % sizes.length]));
    }
    expect(taken.map(({ payload, ...rest }) => ({ ...rest, hex: Buffer.from(payload).toString("hex") }))).toEqual(
      packets.map(({ topic, payload, qos, retain, dup, messageId, properties }) => {
        return {
          topic,
          qos,
          retained: retain,
          isDuplicate: dup,
          packetId: qos && messageId,
          subscriptionId: protocolVersion === 5 ? properties?.subscriptionIdentifier : undefined,
          hex: payload.toString("hex"),
        };
      }),
    );
    expect(stream.read() ?? Buffer.alloc(0)).toEqual(Buffer.concat(packets.map(() => ping)));
  });
  fc.assert(property, { seed: 1, numRuns: 40 });
});
