import fc from "fast-check";
import { expect, test } from "vitest";
import { copyDetector, withoutCovered } from "../../../host/sync/overlaps.ts";
import { matches } from "../../../host/sync/topics.ts";

const levels = (...choices) =>
  fc.array(fc.constantFrom(...choices), { minLength: 1, maxLength: 3 }).map((all) => all.join("/"));
const filter = fc.tuple(levels("a", "b", "+"), fc.constantFrom("", "", "/#")).map((parts) => parts.join(""));

test("no filter is widened, and each message is taken once from a broker that sends a copy for each filter", () => {
  const sent = fc.array(fc.tuple(levels("a", "b", "c"), fc.constantFrom("1", "2")), { maxLength: 8 });
  const property = fc.property(fc.array(filter, { maxLength: 5 }), sent, fc.boolean(), (wanted, messages, hasIds) => {
    const filters = withoutCovered(wanted);
    expect(wanted).toEqual(expect.arrayContaining(filters));
    const isCopy = copyDetector(filters, { steadyMs: () => 0 });
    const taken = messages.flatMap(([topic, text]) =>
      filters.flatMap((each, i) => {
        const delivery = { topic, payload: Buffer.from(text), subscriptionId: hasIds ? i + 1 : undefined };
        return matches(each, topic) && !isCopy(delivery) ? [[topic, text]] : [];
      }),
    );
    expect(taken).toEqual(messages.filter(([topic]) => wanted.some((each) => matches(each, topic))));
  });
  fc.assert(property, { seed: 1, numRuns: 2000 });
});

test.each([
  ["names the filter", 1, ["1", "1", "1"], 0],
  ["does not, and the sensor repeats a value later", undefined, ["1", "1", "1"], 1000],
  ["does not, once that is known", undefined, ["1", "2", "2", "2"], 0],
])("nothing is dropped from a broker that sends each message once and %s", (_, subscriptionId, texts, stepMs) => {
  let nowMs = 0;
  const isCopy = copyDetector(["a/#", "+/b"], { steadyMs: () => (nowMs += stepMs) });
  expect(texts.filter((text) => isCopy({ topic: "a/b", payload: Buffer.from(text), subscriptionId }))).toEqual([]);
});
