// GET /healthz. Supervisors restart a server that answers 503, and load balancers avoid it, so that status is only for
// one that takes no readings. Any other trouble of the site's own gives 200 with "ok": false, or 503 under ?strict.

import type { Site } from "../runtime/site.ts";

export interface HealthReport {
  ok: boolean;
  reason?: string;
  /** The rules of the site's own alarms that are on. Anyone may ask, so this names no world or entity. */
  alarms?: string[];
}

export function healthOf(site: Site, isStrict: boolean): { status: number; body: HealthReport } {
  const { alarms, name, worldNames } = site.context;
  const siteAlarms = alarms.on.filter(({ log }) => log === name || worldNames.has(log));
  const rules = [...new Set(siteAlarms.map(({ rule }) => rule!))].sort();
  if (rules.length === 0)
    return { status: site.problem ? 503 : 200, body: { ok: !site.problem, reason: site.problem } };
  const reason = site.problem ?? "the site has alarms about itself: see /status";
  return { status: site.problem || isStrict ? 503 : 200, body: { ok: false, reason, alarms: rules } };
}
