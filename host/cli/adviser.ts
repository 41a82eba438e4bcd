// `orix adviser …`. A running server obeys at once.

import type { Command } from "commander";
import { type ConfigOptions, defineWithConfig, print } from "./command.ts";
import { table } from "./text.ts";

async function listCommand(options: ConfigOptions): Promise<void> {
  const { listAdvisers } = await import("../server/commands/advisers.ts");
  const advisers = await listAdvisers(options.config);
  const rows = advisers.map(({ name, isOff, budget, spent, renews }) => [
    name,
    isOff ? "off" : "on",
    `${spent.calls} of ${budget.calls} calls`,
    spent.tokens > 0 ? `${spent.tokens} of ${budget.tokens} tokens` : "",
    renews ? `until ${renews}` : "",
  ]);
  print(options, { advisers }, () => table(rows).join("\n") || `${options.config} has no "advisers".`);
}

function switchCommand(isOff: boolean): (name: string, options: ConfigOptions) => Promise<void> {
  return async (name, options) => {
    const { switchAdviserIn } = await import("../server/commands/advisers.ts");
    await switchAdviserIn(options.config, name, isOff);
    print(
      options,
      { ok: true, name, isOff },
      () => `${name} is ${isOff ? "off. Its rules take their fallbacks" : "on"}.`,
    );
  };
}

export function register(program: Command): void {
  const adviser = program.command("adviser").description("see what advisers cost, and switch them off");

  defineWithConfig(adviser, "list", "list the advisers, with what each has spent", "list").action(listCommand);
  defineWithConfig(adviser, "off <name>", "stop calling an adviser, even mid-call", "off grid_tariff").action(
    switchCommand(true),
  );
  defineWithConfig(adviser, "on <name>", "call it again", "on grid_tariff").action(switchCommand(false));
}
