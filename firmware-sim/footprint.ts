// What a Cortex-M firmware takes, read from its ELF file.

import { OrixError } from "../host/base/errors.ts";
import type { Board } from "./board.ts";
import { runTool } from "./tools.ts";

export interface Footprint {
  flashBytes: number;
  variableBytes: number;
}

export async function footprintOf(board: Board, elf: string): Promise<Footprint> {
  const { stdout } = await runTool(`${board.toolchain}size`, ["-A", elf], ".");
  const [flashBytes, variableBytes] = ["text", "bss"].map((name) => Number(stdout.match(`\\n\\.${name} +(\\d+)`)![1]));
  return { flashBytes, variableBytes };
}

/** The most stack that any path of calls can take, from Thumb disassembly. Every push in a function counts. */
export function deepestStack(disassembly: string, root: string): number {
  const listed = [...disassembly.matchAll(/^0*([0-9a-f]+) <(.+)>:\n((?:.+\n)*)/gm)];
  const functions = new Map(listed.map(([, address, name, body]) => [address, { name, body }]));
  const depths = new Map<string, number | undefined>();
  function depthOf(address: string): number {
    const { name, body } = functions.get(address)!;
    if (!depths.has(address)) {
      if (/\tblx\t|\t(add|mov)\tsp, r/.test(body)) throw new OrixError(`${name} has a stack that cannot be bounded.`);
      depths.set(address, undefined);
      const pushed = [...body.matchAll(/\tpush\t\{(.*)\}/g)].map(([, registers]) => 4 * registers.split(",").length);
      const reserved = [...body.matchAll(/\tsub\tsp, #(\d+)/g)].map(([, bytes]) => Number(bytes));
      // A branch to another function's start is a call. Thumb also uses `bl` for far jumps within one.
      const callees = [...body.matchAll(/\t(b[a-z.]*)\t([0-9a-f]+) </g)]
        .filter(([, branch, target]) => functions.has(target) && (target !== address || branch === "bl"))
        .map(([, , target]) => depthOf(target));
      depths.set(
        address,
        [...pushed, ...reserved].reduce((sum, bytes) => sum + bytes, Math.max(0, ...callees)),
      );
    }
    const depth = depths.get(address);
    if (depth === undefined) throw new OrixError(`${name} calls itself, so its stack cannot be bounded.`);
    return depth;
  }
  return depthOf(listed.find(([, , name]) => name === root)![1]);
}

/** For a Cortex-M0 board. */
export async function stackBytesOf(board: Board, elf: string): Promise<number> {
  const { stdout } = await runTool(`${board.toolchain}objdump`, ["-d", elf], ".");
  return deepestStack(stdout, "start");
}
