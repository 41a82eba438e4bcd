// Feeds a log's inputs to a world of another pack, at the same world times.

import { inputFields, wordsOf } from "../../axion/schema.ts";
import { Reader } from "../../base/cbor-reader.ts";
import { labelTime, type Span } from "../../log/timeline.ts";
import { CELL_INTS, Column, FIRST_FIELD_SYMBOL, Header, Input, OPERAND } from "../../world/abi.ts";
import { UNREADABLE } from "../../world/batch.ts";
import { Cells, endAt, entityAt, numberAt, symbolAt, wordAt, worldMsAt } from "../../world/cells.ts";
import { readFrame } from "../../world/frame.ts";
import type { Kernel } from "../../world/kernel.ts";
import { BATCH_MAX } from "../../world/limits.ts";
import { Names } from "../../world/names.ts";
import { Roster } from "../../world/roster.ts";
import type { SettingValues } from "../../world/settings.ts";
import { describeEvent } from "../../world/state.ts";
import { defaultParameters, World } from "../../world/world.ts";
import { offsetOf } from "../source/locate.ts";
import type { Segment } from "../source/segments.ts";
import type { Player } from "../source/stepper.ts";
import type { Survey } from "../summaries/builder.ts";
import { passOrder } from "./commands.ts";
import { type InputMatch, type MatchedSetting, type Matching, match, matchSettings } from "./matching.ts";

/** The entity has no counterpart. */
const NONE = -1;

export class Rerun {
  readonly world: World;
  readonly roster: Roster;
  readonly events: Survey["events"] = [];
  readings = 0;
  private readonly log: string;
  private readonly set: SettingValues;
  private readonly frames: Uint8Array[] = [];
  private readonly cells = new Cells();
  // These belong to the segment in hand.
  settings: MatchedSetting[];
  private matching!: Matching;
  private span!: Span;
  /** By index in the log's world: the index here. */
  private entities: (number | undefined)[] = [];
  /** An entity's name and settings come in several inputs, and count when the last is in. */
  private changed: number | undefined;

  constructor(kernel: Kernel, log: string, { base, bundle }: Segment, set: SettingValues) {
    const { schema } = kernel.program;
    this.log = log;
    this.set = set;
    this.settings = matchSettings(bundle.schema, base.parameters.settings, schema, set);
    const own = { batch: BATCH_MAX, seed: base.parameters.seed, settings: this.settings.map(({ word }) => word) };
    this.world = new World(
      kernel,
      { ...defaultParameters(schema), ...own },
      (bytes) => this.frames.push(bytes.slice()) > 0,
    );
    this.roster = new Roster(this.world, log);
  }

  private flush(): void {
    this.world.apply(this.cells.view());
    this.cells.length = 0;
  }

  private takeEvents(): void {
    this.flush();
    this.world.seal();
    for (const bytes of this.frames.splice(0)) {
      const frame = readFrame(new Reader(bytes));
      for (const logged of frame.kind === "run" ? frame.events : []) {
        const event = describeEvent(this.world, this.roster.names, logged, (worldMs) => labelTime(this.span, worldMs));
        const foundMs = logged.worldMs + offsetOf(this.span);
        this.events.push({ event, atMs: foundMs - logged.lagMs, foundMs });
      }
    }
  }

  private advance(worldMs: number): void {
    this.flush();
    if (worldMs >= this.world.nowMs) this.world.input(Input.advance, 0, worldMs);
  }

  /** Finds or makes the counterpart of one of the log's entities, and gives it that one's own settings. */
  private meet(logged: World, index: number): void {
    this.flush();
    const type = index < logged.used ? this.matching.types[logged.typeOf(index)] : undefined;
    const name = type ? new Names(this.log).of(logged, logged.handleOf(index)) : "";
    const entity = type && (this.roster.find(name) ?? this.roster.add(type, name, logged.nowMs));
    this.entities[index] = entity ?? NONE;
    if (entity === undefined) return;
    for (const [setting, { word, logged: own }] of this.settings.entries()) {
      const ownWord = own < 0 ? undefined : logged.get(index, Column.firstSetting + own);
      const wanted = ownWord === logged.parameters.settings[own] ? word : ownWord!;
      if (wanted !== this.world.get(entity, Column.firstSetting + setting))
        this.roster.configure(entity, setting, wanted, logged.nowMs);
    }
  }

  /** Adds a value, with a text's operands, and gives the cell after them. */
  private addValue(cells: Int32Array, cell: number, end: number, input: InputMatch | undefined): number {
    let next = cell + CELL_INTS;
    while (next < end && symbolAt(cells, next) === OPERAND) next += CELL_INTS;
    if (!input) return next;
    const symbol = FIRST_FIELD_SYMBOL + input.to.input;
    const unit = input.units[cells[cell + 1] >> 4] ?? 0;
    const member = input.members?.get(numberAt(cells, cell));
    if (unit < 0 || (input.members && member === undefined) || next - cell > CELL_INTS * wordsOf(input.to.type)) {
      this.cells.add(symbol, UNREADABLE, 0);
      return next;
    }
    this.cells.addWide(
      symbol,
      (unit << 4) | (cells[cell + 1] & 15),
      member === undefined ? wordAt(cells, cell) : BigInt(member),
    );
    for (let operand = cell + CELL_INTS; operand < next; operand += CELL_INTS)
      this.cells.operand(wordAt(cells, operand));
    return next;
  }

  /** Passes a reading on, if that is what this input is and its entity is known. */
  private addReading(cells: Int32Array, head: number): boolean {
    const entity = this.entities[entityAt(cells, head)];
    if (symbolAt(cells, head) !== Input.reading || entity === undefined || this.changed !== undefined) return false;
    const [start, end] = [this.cells.length, endAt(cells, head)];
    let cell = head + CELL_INTS;
    this.cells.begin(Input.reading, entity, numberAt(cells, head), cells[head + 1] & 3);
    for (; cell < end && symbolAt(cells, cell) === OPERAND; cell += CELL_INTS)
      this.cells.operand(numberAt(cells, cell));
    const bare = this.cells.length;
    while (cell < end)
      cell = this.addValue(cells, cell, end, this.matching.inputs[symbolAt(cells, cell) - FIRST_FIELD_SYMBOL]);
    if (this.cells.length === bare || entity === NONE) this.cells.length = start;
    else this.readings++;
    return true;
  }

  private settle(logged: World): void {
    if (this.changed !== undefined) this.meet(logged, this.changed);
    this.changed = undefined;
  }

  private takeOther(player: Player): void {
    const input = player.peek();
    const [kind, index, worldMs] = [symbolAt(input, 0), entityAt(input, 0), worldMsAt(input, 0)];
    if (kind !== Input.set || index !== this.changed) this.settle(player.world);
    const isOrder = kind === Input.command || kind === Input.answer;
    if (this.entities[index] === undefined && (kind === Input.reading || kind === Input.destroy || isOrder))
      this.meet(player.world, index);
    if (kind === Input.reading) return;
    if (isOrder && this.entities[index] !== NONE) {
      this.flush();
      passOrder(player.world.schema, input, this.world, this.entities[index]!);
    }
    player.take();
    if (kind === Input.spawn || kind === Input.set) this.changed = entityAt(input, 0);
    else if (kind === Input.advance) this.cells.begin(kind, 0, worldMs);
    else if (kind === Input.destroy && this.entities[index] !== NONE)
      this.cells.begin(kind, this.entities[index]!, worldMs);
    else if (kind === Input.clock || kind === Input.boot) this.followClock(player);
  }

  /** Events before a change of the clock keep their times. */
  private followClock({ world, span }: Player): void {
    this.advance(world.nowMs - 1);
    this.takeEvents();
    this.span = span;
    if (world.utcOffsetMs === undefined) this.world.input(Input.boot, 0, world.nowMs);
    else this.world.input(Input.clock, 0, world.nowMs, world.utcOffsetMs, world.word(Header.zoneOffset));
  }

  /** Runs the player's segment. `isLast` says that the log ends with it. */
  follow(player: Player, { base, index }: Segment, isLast: boolean): void {
    const logged = player.world;
    this.matching = match(logged.schema, this.world.schema);
    this.settings = matchSettings(logged.schema, base.parameters.settings, this.world.schema, this.set);
    if (index === 0) this.span = player.span;
    if (base.cause === "gap" || (index === 0 && base.cause !== "start")) {
      this.followClock(player);
      this.entities = [];
      const hasInputs = logged.schema.entities.map((type) => inputFields(type).length > 0);
      for (let entity = 0; entity < logged.used; entity++)
        if (hasInputs[logged.typeOf(entity)]) this.meet(logged, entity);
    }
    while (player.playUntil((cells, head) => !this.addReading(cells, head))) this.takeOther(player);
    if (isLast) {
      this.settle(logged);
      // The last instant is closed, unless the log itself left timers due then.
      this.advance(logged.nowMs - Number((logged.nextWakeMs() ?? Infinity) <= logged.nowMs));
    }
    this.takeEvents();
  }
}
