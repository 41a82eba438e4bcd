import { expect, test } from "vitest";
import { Deduplicator } from "../../../../host/runtime/gateway/deduplicator.ts";

/** Each message is "TOPIC PAYLOAD ID", with " dup" if that flag is set. Gives whether the last is new. */
function isLastNew(isDirect, messages) {
  const deduplicator = new Deduplicator();
  const results = messages.map((message) => {
    const [topic, text, id, dup] = message.split(" ");
    return deduplicator.isNew({
      topic,
      payload: Buffer.from(text),
      packetId: Number(id),
      isDuplicate: !!dup,
      isDirect,
    });
  });
  return results.at(-1);
}

test.each([
  ["a sensor", true, ["a open 1", "a closed 1", "a open 1 dup"]],
  ["a sensor", true, ["a open 1", "a closed 2", "a open 1 dup"]],
  ["a sensor", true, ["a open 500", "a closed 500", "a open 500 dup"]],
  ["a broker", false, ["a open 1", "b closed 1", "a open 1 dup"]],
])("a packet id that %s uses again is a new message: %s %j", (_, isDirect, messages) => {
  expect(isLastNew(isDirect, messages)).toBe(true);
});

test.each([
  ["a sensor", true, ["a open 1", "b closed 1", "a open 1 dup"]],
  ["a sensor", true, ["a open 500", "a closed 501", "a open 500 dup"]],
  ["a broker", false, ["a open 1", "a closed 2", "a open 1 dup"]],
])("what %s delivers again is not: %s %j", (_, isDirect, messages) => {
  expect(isLastNew(isDirect, messages)).toBe(false);
});
