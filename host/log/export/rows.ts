// Watches a replay and writes a row for each reading, as CSV or JSON Lines.

import type { Schema } from "../../axion/schema.ts";
import { Input } from "../../world/abi.ts";
import { type InputView, kindSet } from "../../world/inputs.ts";
import { Names } from "../../world/names.ts";
import type { World } from "../../world/world.ts";
import type { LogCursor } from "../cursor.ts";
import type { ReplayObserver } from "../file/chunk-replay.ts";
import type { AfterInput } from "../replay/replay.ts";
import { labelTime } from "../timeline.ts";
import { csvText } from "./csv.ts";
import { RowText } from "./row-text.ts";
import { type Decrypt, rowValues, type ValueOptions } from "./row-values.ts";

const CHANGES_ENTITY = kindSet(Input.spawn, Input.destroy, Input.set);

function timeMarkOf(input: InputView): string {
  if (input.isRetimed) return "retimed";
  for (input.rewindValues(); input.nextValue(); ) if (input.isBackfill) return "backfill";
  return "";
}

export function observeRows(log: string, options: ValueOptions, decrypt?: Decrypt): ReplayObserver<string> {
  const { format, derived, hasTimeMarks } = options;
  const { columns, texts, useSchema, collect, addDerived } = rowValues(options, decrypt);
  const names = new Names(log);
  let schema: Schema | undefined;
  let cursor: LogCursor;
  const isCsv = format === "csv";
  const keys = columns.map((name) => (isCsv ? "," : `,${JSON.stringify(name)}:`));
  /** By index, the entities whose type and name have been read from the world. */
  const known: ({ type: number; name: string; text: string } | undefined)[] = [];
  let isStepped = true;
  const output = new RowText();
  if (isCsv)
    output.add(`${["time", "entity", ...columns, ...(hasTimeMarks ? ["timeMark", "claimedTime"] : [])].join()}\n`);

  function addTimeMark(input: InputView): void {
    const mark = timeMarkOf(input);
    const { claimedWorldMs } = input;
    const claimed = claimedWorldMs === undefined ? "" : labelTime(cursor.spanOf(input), claimedWorldMs);
    if (isCsv) output.add(`,${mark},${claimed}`);
    else if (mark) output.add(`,"timeMark":"${mark}"${claimed && `,"claimedTime":"${claimed}"`}`);
  }

  function addRow(entityText: string, input: InputView): void {
    if (!isCsv) output.add('{"time":"');
    output.addTime(cursor.spanOf(input), input.worldMs - input.lagMs);
    output.add(entityText);
    for (let place = 0; place < texts.length; place++) {
      const text = texts[place];
      if (text || isCsv) output.add(keys[place]);
      if (text) output.add(text);
    }
    if (hasTimeMarks) addTimeMark(input);
    output.add(isCsv ? "\n" : "}\n");
  }

  function afterInput(input: InputView, world: World): void {
    const { entity, kind } = input;
    if ((1 << kind) & CHANGES_ENTITY) known[entity] = undefined;
    if (kind !== Input.reading) return;
    if (world.schema !== schema) useSchema(world.schema);
    schema = world.schema;
    const type = world.typeOf(entity);
    const name = names.of(world, world.handleOf(entity));
    if (known[entity]?.name !== name || known[entity].type !== type) {
      known[entity] = { type, name, text: isCsv ? `,${csvText(name)}` : `","entity":${JSON.stringify(name)}` };
    }
    if (!collect(type, input)) return;
    if (derived) addDerived(type, world, entity);
    addRow(known[entity].text, input);
  }

  /** A replay that goes input by input is needed only for derived fields, and to learn who an entity is. */
  function beforeFrame(given: LogCursor): AfterInput | undefined {
    cursor = given;
    // A base record may bring other entities.
    if (cursor.frame.kind === "base") known.length = 0;
    isStepped = derived || cursor.inputs().includes(CHANGES_ENTITY);
    for (const input = cursor.inputs(); !isStepped && input.next(); )
      isStepped = input.kind === Input.reading && (known[input.entity]?.type ?? -1) < 0;
    return isStepped ? afterInput : undefined;
  }

  function afterFrame(): void {
    for (const input = cursor.inputs(); !isStepped && input.next(); ) {
      if (input.kind !== Input.reading) continue;
      const { type, text } = known[input.entity]!;
      if (collect(type, input)) addRow(text, input);
    }
  }

  return { beforeFrame, afterFrame, drain: () => output.drain() };
}
