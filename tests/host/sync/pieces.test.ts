import { expect, test } from "vitest";
import { pieceJoiner, splitIntoPieces } from "../../../host/sync/pieces.ts";

/** Takes `[sender, ...bytes]`, and gives the messages, with "refused" for each piece that is. */
function joined(...sent) {
  const join = pieceJoiner();
  return sent.flatMap(([sender, ...bytes]) => {
    try {
      const message = join(sender, Buffer.from(bytes));
      return message ? [[...message]] : [];
    } catch {
      return "refused";
    }
  });
}

test("whole messages pass, and each sender's pieces are joined", () => {
  expect(joined(["a", 0x83, 1], ["a", 0, 0x88], ["b", 0, 0x84], ["a", 1, 2], ["b", 0x41, 9], ["a", 0x42, 3])).toEqual([
    [0x83, 1],
    [0x84, 9],
    [0x88, 2, 3],
  ]);
});

test("a message with a piece missing is dropped, and its resend gets through, repeats and all", () => {
  const [first, second, last] = [
    ["a", 0, 0x88],
    ["a", 1, 2],
    ["a", 0x42, 3],
  ];
  expect(joined(first, last, first, second, second, last, last)).toEqual([
    "refused",
    "refused",
    [0x88, 2, 3],
    "refused",
  ]);
  expect(joined(second, last)).toEqual(["refused", "refused"]);
});

test("what waits is bounded, for one sender and for all", () => {
  const join = pieceJoiner();
  const piece = (number) => Buffer.alloc(64 * 1024, number);
  join("long", piece(0));
  expect(() => join("long", piece(1))).toThrow("longer message than any device sends");
  for (let sender = 0; sender < 600; sender++) join(`${sender}`, piece(0));
  expect(() => join("0", Buffer.of(0x41))).toThrow("out of turn");
  expect(join("599", Buffer.of(0x41, 7))).toHaveLength(64 * 1024);
});

test("a gateway's message goes in any number of pieces, numbered as docs/format.md says", () => {
  const message = Buffer.from(Array.from({ length: 200_000 }, (_, i) => (0x83 + i) % 251));
  const pieces = splitIntoPieces(message, 1001);
  expect(pieces.map(({ length }) => length)).toEqual(Array(200).fill(1001));
  expect([0, 1, 63, 64, 126, 127, 199].map((i) => pieces[i][0])).toEqual([0, 1, 63, 1, 63, 1, 0x40 + 10]);
  const join = pieceJoiner();
  expect(Buffer.concat(pieces.flatMap((piece) => join("gateway/log", piece) ?? [])).equals(message)).toBe(true);
});
