// The parts that a server loads only if they are configured, as each takes memory.

import type { AdvisersPlugin } from "../plugins/advisers/plugin.ts";
import type { OnNotice } from "../runtime/notice.ts";
import type { Plugin, PluginContext } from "../runtime/plugin.ts";
import type { Bus } from "../sync/link.ts";
import type { Config } from "./config/shape.ts";
import type { withSerial } from "./serial.ts";

/** The bus with the serial lines added. */
export async function deviceLinkOf(
  { serial }: Config,
  bus: Bus,
  onNotice: OnNotice,
): Promise<ReturnType<typeof withSerial> | undefined> {
  if (serial.length === 0) return undefined;
  return (await import("./serial.ts")).withSerial(bus, serial, onNotice);
}

export async function advisersOf({ advisers }: Config, context: PluginContext): Promise<AdvisersPlugin | undefined> {
  if (!context.worlds.some(({ bundle }) => bundle.schema.advisers.length)) return undefined;
  return (await import("../plugins/advisers/plugin.ts")).openAdvisers(context, advisers);
}

export async function webhooksOf({ name, webhooks }: Config): Promise<Plugin[]> {
  if (webhooks.length === 0) return [];
  const { webhook } = await import("./webhook.ts");
  return webhooks.map(({ url, token }) => ({ consumer: webhook(name, url.text!, token?.text) }));
}

export async function tracerOf({ name, tracing, worlds }: Config, onNotice: OnNotice): Promise<Plugin | undefined> {
  if (!tracing) return undefined;
  const { tracer } = await import("./tracing.ts");
  return { onFrame: tracer(name, tracing, (log) => Object.hasOwn(worlds, log), onNotice) };
}
