// Reads a file of readings for a fleet to play.

import { createHash } from "node:crypto";
import { createReadStream } from "node:fs";
import { pipeline } from "node:stream/promises";
import { fail } from "../../host/axion/syntax/place.ts";
import { pathOf, readFeed } from "../../host/readings/yaml/file.ts";
import { mapOf, type Node, textOf } from "../../host/readings/yaml/tree.ts";
import { Verdict } from "../../host/world/batch.ts";
import { InputView } from "../../host/world/inputs.ts";
import type { Kernel } from "../../host/world/kernel.ts";
import { Recorder } from "../../host/world/recorder.ts";
import { defaultParameters, World } from "../../host/world/world.ts";
import { measurableInputs } from "./schema-model.ts";
import { numberOf } from "./sensors.ts";

/** One entity's values, in order of time. */
export interface RecordedSeries {
  seconds: number[];
  fields: string[];
  values: number[];
}

async function checkDigest(file: Node, pinned: Node | undefined): Promise<string> {
  const path = pathOf(file);
  const hash = createHash("sha256");
  await pipeline(createReadStream(path), hash).catch(() => fail(file.at, `${path} cannot be read. Check the path.`));
  const digest = hash.digest("hex");
  if (!pinned) fail(file.at, `Recorded data is pinned by its digest. Beside its path, add sha256: ${digest}`);
  if (textOf(pinned).toLowerCase() === digest) return digest;
  return fail(pinned.at, `${path} has changed: its SHA-256 is now ${digest}. Restore the file, or pin that.`);
}

/** The kernel takes the values first, so that they are in the field's own unit and refused ones are gone. */
export async function readTraces(node: Node, kernel: Kernel): Promise<{ digest: string; traces: RecordedSeries[] }> {
  const { schema } = kernel.program;
  const keys = new Map(typeof node.content === "string" ? [["path", node]] : mapOf(node));
  const [pinned, zone] = [keys.get("sha256"), keys.get("zone")];
  const file = { ...node, content: new Map([...keys].filter(([key]) => key !== "sha256" && key !== "zone")) };
  const digest = await checkDigest(file, pinned);
  const { type, rows } = await readFeed(file, schema, { zone: zone && textOf(zone) });
  const fields = new Map(measurableInputs(schema).map((field) => [field.input, field]));
  const traces = new Map<number, RecordedSeries>();
  const world = new World(kernel, defaultParameters(schema), () => true);
  world.tap = (given, judged, at) => {
    for (const input = new InputView().over(judged.subarray(at, at + given.length)); input.next(); ) {
      while (input.nextValue()) {
        const field = fields.get(input.field);
        if (!field || input.verdict !== Verdict.accepted) continue;
        const trace = traces.get(input.entity) ?? { seconds: [], fields: [], values: [] };
        traces.set(input.entity, trace);
        trace.seconds.push(input.worldMs / 1000);
        trace.fields.push(field.name);
        trace.values.push(numberOf(field.type, input.word()));
      }
    }
  };
  const recorder = new Recorder(world, { logName: "recorded" });
  for (const { batch, row } of rows) if (row === 0) recorder.record(type, batch);
  world.dispose();
  if (!traces.size) fail(node.at, 'This file has no value that a device of the pack accepts. Try it with "orix run".');
  return { digest, traces: [...traces.values()] };
}
