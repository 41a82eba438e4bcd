import { expect, test } from "vitest";
import { levelOf, matches } from "../../../host/sync/topics.ts";

test.each([
  ["sport/tennis/player1/#", "sport/tennis/player1", true],
  ["sport/tennis/player1/#", "sport/tennis/player1/score/wimbledon", true],
  ["sport/tennis/+", "sport/tennis/player1/ranking", false],
  ["sport/+", "sport", false],
  ["sport/+", "sport/", true],
  ["+/+", "/finance", true],
  ["+", "/finance", false],
])("%s and %s match as in the MQTT specification", (filter, topic, isMatch) => {
  expect(matches(filter, topic)).toBe(isMatch);
});

test("a name stays one level", () => {
  expect(levelOf("Kühl 1/+#%\0\uffff")).toBe("Kühl 1%2F%2B%23%25%00%EF%BF%BF");
});
