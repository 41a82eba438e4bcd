import { MEMORY_BYTES_MAX } from "../../world/limits.ts";
import { MEMORY_BYTES_DEFAULT } from "../limits.ts";

/** What a file may make us allocate, as ORIX_MEMORY_MIB sets it. */
export function memoryBytesMax(): number {
  const mebibytes = Number(process.env.ORIX_MEMORY_MIB) || MEMORY_BYTES_DEFAULT / 2 ** 20;
  return 2 ** 20 * Math.floor(Math.min(Math.max(mebibytes, 64), MEMORY_BYTES_MAX / 2 ** 20));
}
