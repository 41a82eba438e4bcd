// OpenTelemetry spans, as OTLP JSON over HTTP. A frame's trace id is taken from the chain's head after it, so the
// gateway's span and the hub's meet in one trace with no bytes added on the link.

import { hash } from "node:crypto";
import { postJson } from "../../base/http-client.ts";
import type { Context } from "../../runtime/context.ts";
import { type AppendedFrame, inputUtcMs } from "../../runtime/frames.ts";
import type { Plugin } from "../../runtime/plugin.ts";
import { isForwarded } from "../../sync/credentials.ts";
import { ANSWER_MS_MAX, SPANS_MAX } from "./limits.ts";

const Kind = { producer: 4, consumer: 5 } as const;

const nanosOf = (utcMs: number): string => `${Math.round(utcMs)}000000`;
const attribute = (key: string, value: string | number): object => ({
  key,
  value: typeof value === "string" ? { stringValue: value } : { intValue: String(value) },
});

export function tracingPlugin({ name: site, worldNames, onNotice }: Context, url: string): Plugin {
  const resource = { attributes: [attribute("service.name", "orix"), attribute("service.instance.id", site)] };
  const waiting: object[] = [];
  let isSending = false;

  async function send(): Promise<void> {
    isSending = true;
    try {
      while (waiting.length) {
        const scopeSpans = [{ scope: { name: "orix-edge" }, spans: waiting.splice(0) }];
        const signal = AbortSignal.timeout(ANSWER_MS_MAX);
        const { status } = await postJson(url, { resourceSpans: [{ resource, scopeSpans }] }, { signal });
        if (status !== 200) throw new Error(`it answered ${status}`);
      }
    } catch (error) {
      onNotice({ kind: "failure", cause: "tracing", subject: url, reason: (error as Error).message });
    }
    isSending = false;
  }

  function spanOf(seen: AppendedFrame): object {
    const { log, frame, head, inputs } = seen;
    const isIngested = worldNames.has(log.device);
    const traceId = Buffer.from(head).toString("hex", 0, 16);
    // A sender's name has a part for each site that it has passed.
    const idOf = (hops: number): string => hash("sha256", `${traceId} ${hops}`).slice(0, 16);
    const hops = log.device.split("/").length - 1;
    return {
      traceId,
      spanId: idOf(hops),
      parentSpanId: isForwarded(log.device) ? idOf(hops - 1) : undefined,
      ...(isIngested ? { name: "ingest", kind: Kind.producer } : { name: "receive", kind: Kind.consumer }),
      // The span of a site's own world starts at the frame's first input.
      startTimeUnixNano: nanosOf(isIngested ? inputUtcMs(seen, inputs) + inputs.lagMs : Date.now()),
      attributes: [attribute("orix.log", log.device), attribute("orix.frame", frame.number)],
    };
  }

  const onFrame: Plugin["onFrame"] = (seen, commit) => {
    if (!seen.inputs.rewind().next()) return;
    const span = spanOf(seen);
    commit.after.push(() => {
      if (waiting.length < SPANS_MAX) waiting.push({ ...span, endTimeUnixNano: nanosOf(Date.now()) });
      if (!isSending) void send();
    });
  };
  return { onFrame };
}
