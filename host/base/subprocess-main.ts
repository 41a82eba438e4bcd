// The entry point of every subprocess: it serves the exports of the module that it is given, until its owner has gone.

import { serveCalls } from "./rpc.ts";

process.on("disconnect", () => process.exit());
serveCalls(await import(process.argv[2]));
