// Every input becomes bytes that can be read again from any position, since settling a doubt takes a second look.

import { closeSync, createReadStream, openSync, readSync, statSync, unlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { OrixError, UsageError } from "../base/errors.ts";

export interface Bytes {
  size: number;
  /** Fills `target` as far as the bytes reach, and returns their count. */
  read(target: Uint8Array, position: number): number;
}

export interface Scratch extends Bytes {
  append(data: Uint8Array | string): void;
  close(): void;
}

const abandoned = new FinalizationRegistry<number>(closeSync);

/** A temporary file with no name, so that nothing is left behind however the process ends. */
export function createScratch(): Scratch {
  const path = join(tmpdir(), `orix-${crypto.randomUUID()}`);
  const fd = onScratchDisk(() => openSync(path, "wx+", 0o600));
  unlinkSync(path);
  const scratch: Scratch = {
    size: 0,
    read: (target, position) => readSync(fd, target, 0, target.length, position),
    append(data: Uint8Array | string): void {
      onScratchDisk(() => writeFileSync(fd, data));
      scratch.size += Buffer.byteLength(data);
    },
    close(): void {
      abandoned.unregister(scratch);
      closeSync(fd);
    },
  };
  abandoned.register(scratch, fd, scratch);
  return scratch;
}

function onScratchDisk<T>(action: () => T): T {
  try {
    return action();
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    throw new OrixError(`${tmpdir()}: cannot write a temporary file (${code}). Set TMPDIR to a folder with room.`);
  }
}

export function bytesOf(buffer: Buffer): Bytes {
  return { size: buffer.length, read: (target, position) => buffer.subarray(position).copy(target) };
}

export function head(bytes: Bytes, length: number): Buffer {
  const buffer = Buffer.allocUnsafe(Math.min(length, bytes.size));
  return buffer.subarray(0, bytes.read(buffer, 0));
}

function fileBytes(path: string, size: number): Bytes {
  const fd = openSync(path, "r");
  // A logger may still be appending: every pass has to see the same rows.
  const bytes: Bytes = {
    size,
    read: (target, position) => readSync(fd, target, 0, Math.min(target.length, size - position), position),
  };
  abandoned.register(bytes, fd);
  return bytes;
}

const OPEN_FAULTS: Record<string, string> = {
  ENOENT: "there is no such file. Check the path.",
  EISDIR: "this is a folder. Name a file in it.",
  EACCES: "you may not read this file. Check its permissions.",
};

/** A file, a pipe, or standard input for "-". */
export async function openBytes(path: string): Promise<Bytes> {
  try {
    const stats = path === "-" ? undefined : statSync(path);
    if (stats?.isFile()) return fileBytes(path, stats.size);
    const scratch = createScratch();
    for await (const chunk of stats ? createReadStream(path) : process.stdin) scratch.append(chunk);
    return scratch;
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    throw code ? new OrixError(`${path}: ${OPEN_FAULTS[code] ?? message}`) : error;
  }
}

export function encodingError(place: string, encoding: string): OrixError {
  return new OrixError(
    `${place}: these bytes are not valid ${encoding}. Name the file's encoding, as in --encoding windows-1252 or ` +
      "--encoding utf-16le, or save it as UTF-8.",
  );
}

/** The same text in UTF-8. */
export function transcode(file: string, bytes: Bytes, encoding: string): Bytes {
  let decoder: InstanceType<typeof TextDecoder>;
  try {
    decoder = new TextDecoder(encoding, { fatal: true });
  } catch {
    throw new UsageError(`"${encoding}" is not a known encoding. Try windows-1252, utf-16le or shift_jis.`);
  }
  const scratch = createScratch();
  const chunk = Buffer.allocUnsafe(1 << 16);
  for (let position = 0, count = 1; count > 0; position += count) {
    count = bytes.read(chunk, position);
    let text: string;
    try {
      text = decoder.decode(chunk.subarray(0, count), { stream: count > 0 });
    } catch {
      throw encodingError(file, encoding);
    }
    scratch.append(text);
  }
  return scratch;
}
