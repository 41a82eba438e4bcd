// Settings and commands for the devices that this site hears itself. A directive is on disk before it is sent, and goes
// at once, again at intervals, and ahead of each acknowledgement, for a device that listens only just then.

import { spanOf } from "../../log/timeline.ts";
import type { Commit } from "../../runtime/commit.ts";
import type { AppendedFrame } from "../../runtime/frames.ts";
import type { PluginContext } from "../../runtime/plugin.ts";
import { addTask, addTaskIfEdited, readEntries, readEntry, readTasks, removeTask } from "../../store/controls.ts";
import { readFact, saveFact } from "../../store/facts.ts";
import { type Directive, instructionOf, writeDirective } from "../../sync/directives.ts";
import { topicOf } from "../../sync/topics.ts";
import { Column, Input } from "../../world/abi.ts";
import { entityNamer } from "../../world/entity-names.ts";
import type { InputView } from "../../world/inputs.ts";
import { fullName, settingText } from "../../world/settings.ts";
import { remarkOn } from "./commands.ts";
import {
  type Case,
  closePast,
  type Docket,
  directCommand,
  directivesToSend,
  directSettings,
  newDocket,
  type Sighting,
  takeSighting,
} from "./docket.ts";
import { registersOf } from "./edits.ts";
import { type Command, type Edit, outcomeId, outcomeOf } from "./entries.ts";
import { type Filing, queueBelow } from "./filing.ts";
import { lookAt } from "./look.ts";

const DOCKET_FACT = "control/docket/";
/** The task that stays for as long as a directive is open, so that a start or another hub takes it up. */
const OPEN = "open";

function sightingAt({ spans, world }: AppendedFrame, input: InputView): Sighting {
  const instruction = instructionOf(input);
  const [column, ...words] = instruction.kind === Input.set ? instruction.operands : [];
  const settings = words.flatMap((word, i) => {
    const setting = world.schema.settings[Number(column) + i - Column.firstSetting];
    return setting ? [{ setting: fullName(setting), value: settingText(setting, BigInt(word)) }] : [];
  });
  const { offsetMs } = spanOf(spans, input);
  const utcMs = offsetMs === undefined ? undefined : input.worldMs + offsetMs;
  return {
    ...instruction,
    utcMs,
    name: entityNamer(world)(instruction.entity),
    remark: remarkOn(world, instruction),
    settings,
  };
}

interface Waiting {
  docket: Docket;
  /** UTC, by the device's clock, at the end of its latest committed frame. */
  reachedMs: number;
  sendAgain(): void;
}

export class Devices {
  private readonly context: PluginContext;
  private readonly wake: (log: string) => void;
  /** Those with an open directive. */
  private readonly waiting = new Map<string, Waiting>();

  constructor(context: PluginContext, wake: (log: string) => void) {
    this.context = context;
    this.wake = wake;
  }

  forget(): void {
    this.waiting.clear();
  }

  readonly onFrame = (seen: AppendedFrame, commit: Commit): void => {
    const { frame, world, log: record } = seen;
    const log = record.device;
    if (log.includes("/") || this.context.worlds.some(({ name }) => name === log)) return;
    const { length } = commit.writes;
    // Tasks are read in the order of their ids.
    const idOf = (at: number): string =>
      [record.serial, frame.number, at].map((n) => `${n}`.padStart(10, "0")).join("");
    if (frame.kind === "base" && frame.cause !== "routine") commit.writes.push(addTaskIfEdited(log, idOf(0)));
    for (const input = seen.inputs.rewind(); input.next(); ) {
      const { kind, position } = input;
      if (kind === Input.spawn) commit.writes.push(addTaskIfEdited(log, idOf(position)));
      if (kind === Input.set || kind === Input.command)
        commit.writes.push(addTask(queueBelow(log), log, idOf(position), sightingAt(seen, input)));
    }
    const waiting = this.waiting.get(log);
    if (!waiting && commit.writes.length === length) return;
    const reachedMs = world.nowMs + (world.utcOffsetMs ?? Number.NEGATIVE_INFINITY);
    if (waiting && commit.writes.length === length && !commit.after.includes(waiting.sendAgain))
      commit.after.push(waiting.sendAgain);
    commit.after.push(() => {
      if (waiting) waiting.reachedMs = reachedMs;
      this.wake(log);
    });
  };

  private send(log: string, { binding }: Docket, directives: Directive[]): void {
    const { keys, bus, deviceLink = bus } = this.context;
    const key = keys.get(log);
    if (!key) return;
    for (const directive of directives)
      deviceLink.publish(topicOf(log, "down"), writeDirective(directive, key, Buffer.from(binding, "hex")));
  }

  /** False if the device has no open directive that is known here. */
  sendAgain(log: string): boolean {
    const waiting = this.waiting.get(log);
    if (waiting) this.send(log, waiting.docket, directivesToSend(waiting.docket, this.context.clock.utcMs()));
    return waiting !== undefined;
  }

  /** True if a directive is still open. */
  async attend(log: string, filing: Filing, sinceMs: number): Promise<boolean> {
    const { context } = this;
    const { store, clock } = context;
    const taskQueue = queueBelow(log);
    const { term } = context.cluster;
    const before = this.waiting.get(log);
    // This is read before the tasks, so that they hold every input up to it.
    const reachedMs = before?.reachedMs ?? 0;
    const tasks = await readTasks<Sighting | Edit | Command>(store, taskQueue);
    if (!tasks.length) return false;
    const saved = await readFact<Docket>(store, DOCKET_FACT + log);
    const docket = structuredClone(saved) ?? newDocket();
    const registers = registersOf(await readEntries<Edit>(store, log, "edit"));
    const [sightings, commands]: [Sighting[], Command[]] = [[], []];
    for (const { body } of tasks) {
      if (body && "operands" in body) sightings.push(body);
      else if (body?.kind === "command" && !(await readEntry(store, log, outcomeId(body)))) commands.push(body);
    }
    const at: Case = { log, docket, registers, filing, nowMs: clock.utcMs() };
    const isHere = await lookAt(store, context.packs, log, context.hub.worldOf(log), (world) => {
      for (const sighting of sightings) takeSighting(at, world, sighting);
      closePast(at, world, reachedMs);
      directSettings(at, world);
      for (const command of commands) directCommand(at, world, command, sinceMs);
    });
    if (!isHere)
      for (const command of commands) filing.put(log, outcomeOf(command, "refused", at.nowMs, "it has no log here"));
    const isOpen = docket.directives.some(({ isFormer }) => !isFormer);
    const done = tasks.filter(({ id }) => id !== OPEN || !isOpen);
    if (done.length || JSON.stringify(docket) !== JSON.stringify(saved)) {
      const writes = [...filing.writes, ...done.map(({ id }) => removeTask(taskQueue, log, id))];
      writes.push(saveFact(DOCKET_FACT + log, docket), ...(isOpen ? [addTask(taskQueue, log, OPEN)] : []));
      await context.committer.commit({ writes, term });
    }
    const sent = new Set(before && directivesToSend(before.docket, at.nowMs).map(({ number }) => number));
    const fresh = directivesToSend(docket, at.nowMs).filter(({ number }) => !sent.has(number));
    const waiting = before ?? { docket, reachedMs, sendAgain: (): void => void this.sendAgain(log) };
    if (isOpen) this.waiting.set(log, Object.assign(waiting, { docket }));
    else this.waiting.delete(log);
    this.send(log, docket, fresh);
    return isOpen;
  }
}
