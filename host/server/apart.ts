// Runs a function in a process that then ends. The compiler, the vault's ciphers and the configuration's parsers take
// more memory than the server itself, and it needs them only now and then.

import { fork } from "node:child_process";
import { OrixError } from "../base/errors.ts";
import { built } from "../pack/root.ts";

export interface Call {
  module: string;
  name: string;
  argument: unknown;
}

export type Reply = { result: unknown } | { refusal: string };

type Functions = Record<string, (argument: never) => Promise<unknown>>;

/** `module` is the path under host/ of the module whose type is given. With `mayAsk` it can prompt for a password. */
export function apart<Module extends Partial<Functions>, Name extends keyof Module & string>(
  module: string,
  name: Name,
  argument: Parameters<NonNullable<Module[Name]>>[0],
  mayAsk = false,
): Promise<Awaited<ReturnType<NonNullable<Module[Name]>>>> {
  const stdio = [mayAsk ? "inherit" : "ignore", "ignore", "inherit", "ipc"] as const;
  const child = fork(built("server/apart-main.js"), { serialization: "advanced", execArgv: [], stdio: [...stdio] });
  child.send({ module: built(module).href, name, argument } satisfies Call);
  return new Promise((resolve, reject) => {
    child.once("message", (reply: Reply) => {
      if ("refusal" in reply) reject(new OrixError(reply.refusal));
      else resolve(reply.result as never);
    });
    child.on("error", reject);
    child.once("close", (code, signal) => reject(new Error(`${name} ended with ${signal ?? code}`)));
  });
}
