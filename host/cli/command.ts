// What every command shares: `--json`, durations as options, and where its words go.

import type { Command } from "commander";
import { parseDuration } from "../axion/duration.ts";
import { UsageError } from "../base/errors.ts";

export interface CommonOptions {
  json?: boolean;
}

/** Adds a subcommand, with `--json` and an example in its help. A group shows the example of its first. */
export function define(parent: Command, usage: string, description: string, example: string): Command {
  const help = `\nExample:\n  ${example}`;
  if (parent.commands.length === 0) parent.addHelpText("after", help);
  return parent
    .command(usage)
    .description(description)
    .option("--json", "print the result as JSON")
    .addHelpText("after", help);
}

/** Writes a result to standard output: `value` under `--json`, else `text`. */
export function print(options: CommonOptions, value: unknown, text: () => string): void {
  process.stdout.write(`${options.json ? JSON.stringify(value) : text()}\n`);
}

/** Ends the process once its output is written. Node would first finish optimising code that will not run again. */
export function exitSoon(): void {
  process.stderr.write("", () => process.stdout.write("", (error) => error || process.exit()));
}

/** Writes progress or a remark to standard error. */
export function remark(text: string): void {
  process.stderr.write(`${text}\n`);
}

/** In milliseconds. Most options have no use for 0. */
export function durationOf(option: string, text: string, leastMs = 1): number {
  const ms = text === "0" ? 0n : parseDuration(text)?.ms;
  if (ms !== undefined && ms >= leastMs) return Number(ms);
  throw new UsageError(`${option} cannot be "${text}". Give a duration such as 90s, 1h30m or 90d.`);
}
