// The only ways in for a secret that a person gives: a prompt that does not echo, or standard input.

import { openSync } from "node:fs";
import { createInterface } from "node:readline";
import { setImmediate as nextTurn } from "node:timers/promises";
import { ReadStream } from "node:tty";
import { OrixError } from "../base/errors.ts";
import { SECRET_BYTES_MAX } from "./limits.ts";

function terminal(): ReadStream | undefined {
  if (process.stdin.isTTY) return process.stdin;
  // Standard input may be busy with a secret. If nobody can see the question, it must not be asked.
  if (!process.stderr.isTTY) return undefined;
  try {
    return new ReadStream(openSync("/dev/tty", "r"));
  } catch {
    return undefined;
  }
}

/** Asks without echo. Gives undefined at once if there is no terminal. */
export async function ask(question: string): Promise<string | undefined> {
  const input = terminal();
  if (!input) return undefined;
  const reader = createInterface({ input, terminal: true, historySize: 0 });
  process.stderr.write(question);
  const lines: string[] = [];
  await new Promise((resolve) => reader.on("line", (line) => resolve(lines.push(line))).on("close", resolve));
  // The rest of a paste comes in the same turn.
  await nextTurn();
  const unfinished = reader.line;
  reader.close();
  if (input !== process.stdin) input.destroy();
  process.stderr.write("\n");
  if (lines.length === 0) throw new OrixError("Cancelled. Nothing was changed.");
  if (unfinished || lines.slice(1).some(Boolean)) {
    throw new OrixError("The prompt takes one line. Give a longer secret on standard input: COMMAND < FILE.");
  }
  return lines[0];
}

async function readInput(): Promise<string> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of process.stdin) {
    chunks.push(chunk);
    bytes += chunk.length;
    if (bytes > SECRET_BYTES_MAX) throw new OrixError("Standard input is over 1 MiB. Store a key to the data instead.");
  }
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(Buffer.concat(chunks)).replace(/\r?\n$/, "");
  } catch {
    throw new OrixError("Standard input is not UTF-8 text. Save it as UTF-8, or pass binary data through base64.");
  }
}

/** Reads a secret from standard input, less one final newline, or asks for it twice on a terminal. */
export async function readSecret(label: string): Promise<string> {
  if (!process.stdin.isTTY) return readInput();
  const secret = (await ask(`${label}: `))!;
  if (secret !== (await ask("Once more: "))) throw new OrixError("The two entries differ. Nothing was changed.");
  return secret;
}
