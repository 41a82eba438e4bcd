// An adviser's budget, as a fixed-window quota, and its off switch. Both are in the store, so they outlast a restart.

import type { Sql, Write } from "../../store/driver.ts";
import { readFact, saveFact } from "../../store/facts.ts";
import { recordAction } from "../../store/leaves.ts";
import type { Store } from "../../store/store.ts";
import type { AdviserStatus } from "./answers.ts";
import type { AdviserConfig } from "./config.ts";

export interface AdviserCost {
  calls: number;
  tokens: number;
}

/** A period starts with the first call after the last one's end. */
export interface Spent extends AdviserCost {
  sinceMs: number;
}

export interface AdviserState {
  spent: Spent;
  isOff: boolean;
}

type Budget = AdviserConfig["budget"];

const NOTHING: Spent = { sinceMs: 0, calls: 0, tokens: 0 };
/** Sites that share a store have advisers of their own. */
const factOf = (site: string, name: string, part: string): string => `adviser/${site}/${name}/${part}`;

export async function readAdviserState(sql: Sql, site: string, name: string): Promise<AdviserState> {
  const spent = (await readFact<Spent>(sql, factOf(site, name, "spent"))) ?? NOTHING;
  return { spent, isOff: (await readFact(sql, factOf(site, name, "off"))) === true };
}

export function saveSpent(site: string, name: string, spent: Spent): Write {
  return saveFact(factOf(site, name, "spent"), spent);
}

/** Stores the switch and its audit leaf in one transaction. */
export function saveSwitch(store: Store, site: string, name: string, isOff: boolean, who: string): Promise<void> {
  const action = { action: isOff ? "adviser-off" : "adviser-on", who, subject: name, detail: "" };
  return recordAction(store, action, Date.now(), [saveFact(factOf(site, name, "off"), isOff || undefined)]);
}

/** A clock that was set back renews nothing, and does not put the renewal off by more than a period. */
export function spentAt(spent: Spent, { per }: Budget, utcMs: number): Spent {
  const isOver = spent.calls === 0 || utcMs >= spent.sinceMs + per;
  return isOver ? { ...NOTHING, sinceMs: utcMs } : { ...spent, sinceMs: Math.min(spent.sinceMs, utcMs) };
}

/** What is spent with one more call, unless that would pass the budget. */
export function charged(spent: Spent, budget: Budget, tokens: number): Spent | undefined {
  const after = { sinceMs: spent.sinceMs, calls: spent.calls + 1, tokens: spent.tokens + tokens };
  return after.calls <= budget.calls && after.tokens <= budget.tokens ? after : undefined;
}

export function statusOf(name: string, { spent, isOff }: AdviserState, budget: Budget, utcMs: number): AdviserStatus {
  const { sinceMs, ...cost } = spentAt(spent, budget, utcMs);
  const { per: perMs, ...most } = budget;
  const renews = cost.calls > 0 ? new Date(sinceMs + perMs).toISOString() : null;
  return { name, isOff, budget: { ...most, perMs }, spent: cost, renews };
}
