// The process that apart.ts starts.

import { OrixError } from "../base/errors.ts";
import type { Call, Reply } from "./apart.ts";

async function answer({ module, name, argument }: Call): Promise<Reply> {
  try {
    return { result: await (await import(module))[name](argument) };
  } catch (error) {
    if (error instanceof OrixError) return { refusal: error.message };
    throw error;
  }
}

process.once("message", async (call: Call) => process.send!(await answer(call), () => process.exit()));
