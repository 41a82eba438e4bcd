// What every command shares: `--json`, the parsers of options, and output.

import type { Command } from "commander";
import { InvalidArgumentError } from "commander";
import { parseDuration } from "../axion/duration.ts";
import { UsageError } from "../base/errors.ts";

export interface CommonOptions {
  json?: boolean;
}

export interface ConfigOptions extends CommonOptions {
  config: string;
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

/** Adds a subcommand of a group, such as `orix token`, that works on the server which `--config` names. */
export function defineWithConfig(group: Command, usage: string, description: string, example: string): Command {
  const command = define(group, usage, description, `orix ${group.name()} ${example}`);
  return command.option("--config <orix.yaml>", "the server's configuration", "orix.yaml");
}

/** Writes a result to standard output: `value` under `--json`, else the text or the lines that `text` gives. */
export function print(options: CommonOptions, value: unknown, text: () => string | string[]): void {
  process.stdout.write(`${options.json ? JSON.stringify(value) : [text()].flat().join("\n")}\n`);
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

export function pairs(text: string, earlier: Record<string, string> = {}): Record<string, string> {
  const [, name, value] = /^([^=]+)=(.*)$/s.exec(text) ?? [];
  if (name === undefined) throw new InvalidArgumentError("Give it as NAME=VALUE.");
  return { ...earlier, [name.trim()]: value };
}

export function list(text: string, earlier: string[] = []): string[] {
  return [...earlier, text];
}

export function wholeNumber(text: string): number {
  if (!/^\d{1,15}$/.test(text)) throw new InvalidArgumentError("Give a whole number.");
  return Number(text);
}
