import { once } from "node:events";
import { type Command, Option } from "commander";
import { type CommonOptions, define, exitSoon, print, remark } from "./command.ts";
import { spelledEvents, spelledState } from "./durations.ts";
import { addReadingOptions, type ReadingOptions, withProgress } from "./reading-options.ts";
import { counted, eventLines, leftOutLines, sourceLines, stateLines } from "./text.ts";

async function runCommand(pack: string, file: string, options: ReadingOptions): Promise<void> {
  const [{ loadPack }, { run }] = await Promise.all([import("../pack/load.ts"), import("../log/node/run.ts")]);
  const bundle = await loadPack(pack);
  const result = await run(bundle, file, withProgress(options));
  remark((await sourceLines(result)).join("\n"));
  print(options, result, () => [
    ...eventLines(spelledEvents(result.events, bundle.schema)),
    ...stateLines(...spelledState(result, bundle.schema)),
    `${counted(result.readings, "reading")}, ${counted(result.refused, "value")} refused, ` +
      `${counted(result.wireBytes, "byte")} on the wire.`,
    ...leftOutLines(result),
    ...(options.out ? [`Wrote ${options.out}, with head ${result.head}.`] : []),
  ]);
  if (result.readings === 0) {
    remark(`${file}: no value was accepted. Check the columns and units above, and use --map to change them.`);
    process.exitCode = 1;
  }
  exitSoon();
}

async function exportCommand(
  file: string,
  { json, format, derived, decrypt }: CommonOptions & { format: "csv" | "jsonl"; derived?: boolean; decrypt?: boolean },
): Promise<void> {
  const { exportLog } = await import("../log/node/export.ts");
  const text = exportLog(file, { format: json ? "jsonl" : format, derived, decrypt });
  for await (const piece of text) if (!process.stdout.write(piece)) await once(process.stdout, "drain");
}

export function register(program: Command): void {
  const run = define(
    program,
    "run <pack> <file>",
    "run a file of readings through a pack (- is standard input)",
    "orix run cold-chain readings.csv --set high=7.5 --out week.orix",
  );
  addReadingOptions(run).option("--out <log.orix>", "write the signed log").action(runCommand);

  define(program, "export <log.orix>", "print a row for each reading in a log", "orix export week.orix > week.csv")
    .option("--derived", "add the fields that the pack works out")
    .option("--decrypt", "show @encrypted fields, where your vault has their key")
    .addOption(new Option("--format <format>", "--json means jsonl").choices(["csv", "jsonl"]).default("csv"))
    .action(exportCommand);
}
