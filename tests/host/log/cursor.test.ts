import { expect, test } from "vitest";
import { Reader } from "../../../host/base/cbor-reader.ts";
import { LogCursor } from "../../../host/log/cursor.ts";
import { FIRST_FIELD_SYMBOL, Input } from "../../../host/world/abi.ts";
import { Cells } from "../../../host/world/cells.ts";
import { readFrame } from "../../../host/world/frame.ts";
import { Names } from "../../../host/world/names.ts";
import { EPOCH, fridgePack, MINUTE, startWorld } from "../../worlds.ts";

const fridge = await fridgePack();
const log = startWorld(fridge, { batch: 3 });
const kernelOf = () => log.world.kernel;
log.read(0, { temperature: 9.5 });
log.read(5 * MINUTE, { temperature: 10 }, { arrival: 20 * MINUTE });
log.read(2 * MINUTE, { temperature: 3 }, { arrival: 21 * MINUTE });
log.read(22 * MINUTE, { temperature: 200 });
log.world.apply(
  new Cells()
    .begin(Input.reading, 0, 23 * MINUTE)
    .operand(0)
    .add(FIRST_FIELD_SYMBOL, 0, 11)
    .view(),
);
log.world.seal();
const frames = log.frames.map(({ bytes }) => readFrame(new Reader(bytes)));

function readingsOf(cursor, some) {
  const found = [];
  for (const frame of some) {
    cursor.decode(frame);
    for (const input = cursor.replay(); input.next(); ) {
      while (input.nextValue()) {
        const marks = [input.lagMs > 0 && "late", input.isRetimed && "retimed", input.isBackfill && "backfill"];
        const value = input.isKept ? input.value({ kind: "fixed" }) : "refused";
        found.push(
          [
            (input.worldMs - input.lagMs + cursor.spanOf(input).offsetMs - EPOCH) / MINUTE,
            value,
            ...marks.filter(Boolean),
          ].join(" "),
        );
      }
    }
  }
  return found;
}

test("each reading has its own time, its value and its marks", () => {
  const expected = ["0 9.5", "5 10 late", "2 3 late backfill", "22 refused", "23 11 retimed"];
  expect(readingsOf(new LogCursor({ kernelOf }), frames)).toEqual(expected);
});

test("a cursor goes on from another's snapshot", () => {
  const first = new LogCursor({ kernelOf });
  readingsOf(first, frames.slice(0, 2));
  expect(first.events(new Names("a"))).toMatchObject([{ event: { kind: "raised" }, atMs: EPOCH + 15 * MINUTE }]);
  const base = { ...frames[0], number: 2, worldMs: 21 * MINUTE, utcOffsetMs: EPOCH };
  const second = new LogCursor({ kernelOf, snapshot: { base, bytes: first.snapshot() } });
  expect(readingsOf(second, frames.slice(2))).toEqual(["22 refused", "23 11 retimed"]);
});

test("a missing frame, base record or pack is a fault", () => {
  expect(() => readingsOf(new LogCursor({ kernelOf }), [frames[0], frames[2]])).toThrow(
    "Frame 1: the store has lost it",
  );
  expect(() => new LogCursor({ kernelOf }).decode(frames[1])).toThrow("no base record comes before it");
  expect(() => new LogCursor({ schemaOf: () => undefined }).decode(frames[0])).toThrow("its pack is missing");
});
