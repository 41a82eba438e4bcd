// The few histories that are kept open, since each is a thread.

import { UsageError } from "../../base/errors.ts";
import { HttpError } from "../../base/http-server.ts";
import { type History, type HistoryThread, openHistory, startHistoryThread } from "../../history/history.ts";
import type { PluginContext } from "../../runtime/plugin.ts";
import type { LogId } from "../../store/store.ts";
import { previewOf } from "../preview.ts";
import { HISTORIES_MAX, HISTORY_IDLE_MS } from "./limits.ts";

interface Open {
  history: Promise<History>;
  users: number;
  /** It is closed once nobody uses it. */
  isOutdated?: boolean;
  idle: NodeJS.Timeout;
}

export class Histories {
  private readonly context: PluginContext;
  /** The least recently used first. */
  private readonly open = new Map<string, Open>();
  private spare: { thread: HistoryThread; idle: NodeJS.Timeout } | undefined;

  constructor(context: PluginContext) {
    this.context = context;
  }

  /** Someone is looking, and may soon ask for a plot. */
  expect(): void {
    if (this.open.size > 0) return;
    this.spare ??= {
      thread: startHistoryThread(),
      idle: setTimeout(() => this.dropSpare(), HISTORY_IDLE_MS).unref(),
    };
    this.spare.idle.refresh();
  }

  private takeSpare(): HistoryThread | undefined {
    const { thread, idle } = this.spare ?? {};
    clearTimeout(idle);
    this.spare = undefined;
    return thread?.failure ? undefined : thread;
  }

  private dropSpare(): void {
    void this.takeSpare()?.close();
  }

  private drop(key: string): void {
    const open = this.open.get(key);
    this.open.delete(key);
    clearTimeout(open?.idle);
    open?.history.then((history) => history.close()).catch(() => {});
  }

  private take(key: string, log: LogId): Open {
    if (!this.open.has(key) && this.open.size >= HISTORIES_MAX) {
      const unused = [...this.open].find(([, { users }]) => users === 0);
      if (!unused) throw new HttpError(429, `The histories of ${HISTORIES_MAX} other worlds are in use. Try again.`);
      this.drop(unused[0]);
    }
    const origin = { store: this.context.store, log, preview: () => previewOf(this.context, log) };
    const open = this.open.get(key) ?? {
      history: openHistory(origin, { thread: this.takeSpare() }),
      users: 0,
      idle: setTimeout(() => this.drop(key), HISTORY_IDLE_MS).unref(),
    };
    this.open.delete(key);
    this.open.set(key, open);
    open.idle.refresh();
    return open;
  }

  /** Asks the world's newest log. */
  async ask<Answer>(world: string, question: (history: History) => Promise<Answer>): Promise<Answer> {
    const { serial } = (await this.context.store.logs(world)).at(-1)!;
    const key = `${serial} ${world}`;
    const open = this.take(key, { device: world, serial });
    open.users++;
    try {
      return await question(await open.history);
    } catch (error) {
      // A thread that was stopped refuses everything.
      const check = (): Promise<unknown> => open.history.then((history) => history.outline());
      if (!(error instanceof UsageError)) await check().catch(() => this.open.get(key) === open && this.drop(key));
      throw error;
    } finally {
      open.users--;
      if (open.isOutdated && open.users === 0 && this.open.get(key) === open) this.drop(key);
    }
  }

  /** What an open history has read may since have changed, so a verification would not speak for it. */
  forget(world: string): void {
    for (const [key, open] of this.open) {
      if (key.slice(key.indexOf(" ") + 1) !== world) continue;
      if (open.users === 0) this.drop(key);
      else open.isOutdated = true;
    }
  }

  close(): void {
    this.dropSpare();
    for (const key of this.open.keys()) this.drop(key);
  }
}
