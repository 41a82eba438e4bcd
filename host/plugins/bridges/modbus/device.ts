// One Modbus unit: its polls, and its outputs. An output is held as its latest value, so a device that was away is
// brought to the present and not driven through what it missed.

import { restingOutputs } from "../../../runtime/gateway/fail-safe.ts";
import type { Value } from "../../../world/values.ts";
import type { Host } from "../bridge.ts";
import type { Meter } from "../health.ts";
import { UNREACHABLE_MS_MAX } from "../limits.ts";
import { type Block, blocksOf, halves } from "./blocks.ts";
import type { DevicePlan } from "./config.ts";
import { type Connection, Exception, type Unit } from "./connection.ts";
import { type Point, readPoint, writePoint } from "./points.ts";

/** Exceptions that a smaller request may avoid, and those that come from a gateway for a unit that is away. */
const TOO_WIDE = [2, 3];
const AWAY = [10, 11];

export class Device {
  readonly plan: DevicePlan;
  private readonly connection: Connection;
  private readonly host: Host;
  private readonly meter: Meter;
  private readonly unit: Unit;
  private readonly blocks: Block[];
  private readonly keys: Map<Point, string>;
  private readonly outputs = new Map<Point, Buffer>();
  /** What the device is known to have. */
  private readonly written = new Map<Point, Buffer>();
  private writtenMs = 0;
  private losses = 0;
  /** Those since the last poll that leave the device usable. */
  private faults = new Set<string>();
  private isRunning = true;
  private hasNews = false;
  private running: Promise<void> | undefined;
  private wake: (() => void) | undefined;

  constructor(plan: DevicePlan, connection: Connection, host: Host) {
    const { address, unit, entity, reads } = plan;
    this.plan = plan;
    this.connection = connection;
    this.host = host;
    this.meter = host.meter(`${entity} at ${address.host}:${address.port}/${unit}`, plan.world);
    this.meter.problem = "it has not answered yet";
    this.unit = { id: unit, timeoutMs: plan.timeout };
    this.blocks = blocksOf(reads, plan.gap);
    this.keys = new Map(reads.map((point, index) => [point, `"r${index}":`]));
  }

  /** The output's value while every input is absent. */
  private resting({ field }: Point): Value {
    const { world, plan } = this.host.gateway.liveWorld(this.plan.world)!;
    const { type } = plan.entities.find(({ name }) => name === this.plan.entity)!;
    return restingOutputs(world)[type].find((output) => output.field === field)?.value ?? null;
  }

  /** A value that the register cannot hold must not leave the last one in force, so the default goes in its place. */
  setOutput(field: string, value: Value): void {
    const point = this.plan.writes.find((each) => each.field === field);
    if (!point || !this.isRunning) return;
    if (!this.want(point, value)) {
      if (value !== null) {
        this.meter.refused++;
        this.host.notify("refusal", this.meter.part, `${field} is ${value}, which does not fit ${point.type}`);
      }
      this.want(point, this.resting(point));
    }
    this.hasNews = true;
    this.wake?.();
  }

  private want(point: Point, value: Value): boolean {
    const bytes = value === null ? undefined : writePoint(point, value);
    if (bytes) this.outputs.set(point, bytes);
    else this.outputs.delete(point);
    return bytes !== undefined;
  }

  /** Rethrows what makes further requests pointless. */
  private note(error: unknown, { field, table, address }: Point): void {
    if (!(error instanceof Exception) || AWAY.includes(error.code)) throw error;
    this.faults.add(`${field}, at ${table} ${address}, gets ${error.message}`);
  }

  private async write(): Promise<void> {
    const { connection, written, plan } = this;
    const nowMs = this.host.clock.steadyMs();
    if (this.losses !== connection.losses || (plan.refresh && nowMs >= this.writtenMs + plan.refresh)) written.clear();
    if (written.size === 0) this.writtenMs = nowMs;
    this.losses = connection.losses;
    for (const [point, bytes] of this.outputs) {
      if (written.get(point)?.equals(bytes)) continue;
      written.delete(point);
      try {
        await connection.write(this.unit, point, bytes, plan.multiple);
        written.set(point, bytes);
        this.meter.sent++;
      } catch (error) {
        this.note(error, point);
      }
    }
  }

  private async read(values: string[]): Promise<void> {
    const { blocks } = this;
    for (let index = 0; index < blocks.length && this.isRunning; index++) {
      const block = blocks[index];
      try {
        const data = await this.connection.read(this.unit, block.table, block.address, block.size);
        for (const point of block.points)
          values.push(this.keys.get(point) + readPoint(point, data, point.address - block.address));
      } catch (error) {
        const isTooWide = error instanceof Exception && TOO_WIDE.includes(error.code) && block.points.length > 1;
        if (isTooWide) blocks.splice(index--, 1, ...halves(block, this.plan.gap));
        else this.note(error, block.points[0]);
      }
    }
  }

  /** What was read before a failure still counts. */
  private async poll(): Promise<void> {
    const { gateway } = this.host;
    const values: string[] = [];
    try {
      await this.read(values);
    } finally {
      if (values.length && this.host.committer.isWorking) {
        const flags = { qos: 1, retained: false, isDuplicate: false, packetId: 0 };
        gateway.take({ topic: this.plan.topic, payload: Buffer.from(`{${values}}`), ...flags }, () => {});
        this.meter.taken++;
      }
    }
  }

  private report(problem: string | null): void {
    if (problem !== this.meter.problem && this.isRunning)
      this.host.notify(problem ? "failure" : "news", this.meter.part, problem ?? "it answers");
    this.meter.report(problem);
  }

  private sleep(delayMs: number): Promise<void> {
    return new Promise((resolve) => {
      const cancel = this.host.clock.after(delayMs, resolve);
      this.wake = (): void => {
        cancel();
        resolve();
      };
    });
  }

  private async run(): Promise<void> {
    const { clock } = this.host;
    const { every, refresh = every } = this.plan;
    let pollMs = clock.steadyMs();
    for (let failures = 0; this.isRunning; ) {
      let waitMs: number;
      this.hasNews = false;
      try {
        const isDue = failures > 0 || Math.ceil(clock.steadyMs()) >= pollMs;
        if (isDue) this.faults.clear();
        // A device that ignores a write may still be read, and its alarms depend on that.
        await this.write().finally(() => (isDue ? this.poll() : undefined));
        if (isDue) {
          // Polls keep their beat, and those that were missed are not made up for.
          pollMs += every * Math.max(failures ? 0 : 1, Math.ceil((clock.steadyMs() - pollMs) / every));
        }
        if (this.blocks.length + this.outputs.size > 0) this.report([...this.faults][0] ?? null);
        failures = 0;
        // A lost connection or a refresh is noticed between slow polls too.
        waitMs = Math.min(pollMs - clock.steadyMs(), refresh, UNREACHABLE_MS_MAX);
      } catch (error) {
        this.written.clear();
        this.report((error as Error).message);
        waitMs = Math.min(every * 2 ** failures++, UNREACHABLE_MS_MAX);
      }
      if (this.isRunning && !this.hasNews) await this.sleep(Math.ceil(waitMs));
    }
  }

  start(): void {
    this.running = this.run();
  }

  /** With nobody left to turn it off, a heater must not stay on. */
  async stop(): Promise<void> {
    this.isRunning = false;
    this.wake?.();
    await this.running;
    if (!this.running || this.plan.hold) return;
    for (const point of this.plan.writes) this.want(point, this.resting(point));
    await this.write().catch(({ message }) =>
      this.host.notify("failure", this.meter.part, `its outputs were not set to their defaults: ${message}`),
    );
  }
}
