import { statSync } from "node:fs";
import { UsageError } from "../../base/errors.ts";
import type { Bundle } from "../../pack/bundle.ts";
import { groupsOf } from "../../world/encrypted.ts";
import { logNameOf, type Recording, type RecordOptions, record } from "./record.ts";

export interface RunOptions extends RecordOptions {
  /** Where to write the log, signed with the user's key. */
  out?: string;
}

export function refuseOverwrite(input: string, out: string): void {
  const [source, target] = [input, out].map((path) => statSync(path, { throwIfNoEntry: false }));
  if (source && source.ino === target?.ino && source.dev === target.dev) {
    throw new UsageError(`${out} is the file being read. Give --out another name.`);
  }
}

/** Runs a file of readings through a pack. */
export async function run(bundle: Bundle, path: string, options: RunOptions = {}): Promise<Recording> {
  if (options.out === undefined) return record(bundle, path, options);
  refuseOverwrite(path, options.out);
  const [{ groupKeys, signingKey }, { LogWriter }, { signLog }] = await Promise.all([
    import("../../airlock/keys.ts"),
    import("./writer.ts"),
    import("./signing.ts"),
  ]);
  const log = logNameOf(path);
  const writer = new LogWriter(options.out, log, [bundle.bytes]);
  try {
    const signer = await signingKey();
    const output = { frame: (bytes: Uint8Array): void => writer.add(bytes), restart: (): void => writer.restart() };
    const keys = options.groupKeys ?? (await groupKeys(groupsOf(bundle.schema)));
    const recording = await record(bundle, path, { ...options, groupKeys: keys }, output);
    const position = { frames: recording.frames, head: Buffer.from(recording.head, "hex") };
    writer.finish(signLog(log, position, signer, Date.now()));
    return recording;
  } finally {
    writer.close();
  }
}
