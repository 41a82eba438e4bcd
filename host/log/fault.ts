import { OrixError } from "../base/errors.ts";

/** A log is not what it claims to be. */
export class LogFault extends OrixError {
  /** The frame at fault, or the one that would come next if the fault lies between frames. */
  readonly frame: number;
  readonly reason: string;

  constructor(frame: number, reason: string) {
    super(`Frame ${frame}: ${reason}.`);
    this.frame = frame;
    this.reason = reason;
  }
}

export function tooLarge(bytesMax: number): string {
  return `it needs over ${bytesMax / 2 ** 20} MiB of memory. If you trust the file, raise ORIX_MEMORY_MIB`;
}

/** For a command that was not asked to verify the file, and so must say which it is and what to do. */
export function faultInFile(path: string, { message }: LogFault): OrixError {
  return new OrixError(`${path}: ${message} If the file was changed or damaged, get a new copy, or archive it again.`);
}
