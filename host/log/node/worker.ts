// The thread in which a file's wasm runs. The wasm gets one import, which only compares frames.

import { workerData } from "node:worker_threads";
import { sameBytes } from "../../base/bytes.ts";
import { serveCalls } from "../../base/rpc.ts";
import type { Kernel, Program } from "../../world/kernel.ts";
import { LogFault, tooLarge } from "../fault.ts";
import type { Chunk } from "../file/scan.ts";
import { memoryBytesMax } from "../limits.ts";
import { ConfinedKernels } from "../replay/confine.ts";
import type { Observer, ObserverModule } from "../replay/observer.ts";
import { Replay } from "../replay/replay.ts";

interface ReplayJob {
  programs: Program[];
  log: string;
  startingState: Uint8Array | undefined;
  options: unknown;
}

export type ReplayResult = { piece: unknown; isSettled: boolean } | { frame: number; reason: string };

const OBSERVERS = {
  claims: () => import("../verify/claims.ts"),
  rows: () => import("../export/rows.ts"),
  tally: () => import("../verify/counts.ts"),
};

export type ObserverName = keyof typeof OBSERVERS;

const { observe }: ObserverModule<unknown, unknown> = await OBSERVERS[workerData as ObserverName]();
let job: ReplayJob;
let observer: Observer<unknown>;
let replay: Replay | undefined;

const kernels = new ConfinedKernels(memoryBytesMax());

function kernelOf(digest: Uint8Array): Kernel {
  return kernels.of(job.programs.find((program) => sameBytes(program.digest, digest))!);
}

function run({ firstFrame, frames, cells, ends }: Chunk): ReplayResult {
  let number = firstFrame;
  try {
    if (!replay) kernels.of(job.programs[0]);
    replay ??= new Replay(kernelOf, job.startingState);
    const afterInput = observer.afterInput?.bind(observer);
    for (let i = 0; i < ends.length; i += 2, number++) {
      const bytes = frames.subarray(i ? ends[i - 2] : 0, ends[i]);
      const inputs = cells.subarray(i ? ends[i - 1] : 0, ends[i + 1]);
      replay.push(number, bytes, inputs, observer.needsSteps?.(inputs) === false ? undefined : afterInput);
      observer.afterFrame(replay.world, number, bytes, inputs);
    }
    return { piece: observer.drain(replay.world), isSettled: replay.isSettled };
  } catch (error) {
    // Anything can go wrong with a stranger's wasm: it may not compile, or may lie about its memory.
    if (error instanceof RangeError && /memory/i.test(error.message))
      return { frame: number, reason: tooLarge(memoryBytesMax()) };
    return { frame: number, reason: error instanceof LogFault ? error.reason : `its pack does not run: ${error}` };
  }
}

function open(given: ReplayJob): void {
  job = given;
  observer = observe(job.log, job.options);
}

const api = { open, run };
export type ReplayApi = typeof api;
serveCalls(api);
