// Which shards this hub owns, and whether it leads. A server that is alone on its store has all, always.
// Hubs on one PostgreSQL hold an advisory lock for each. Every hub takes or gives up locks until it has its share, so
// they need no messages between them. Locks and commits use one session: a hub that has lost one has lost both.

import { repeat } from "../../base/retry.ts";
import type { Session } from "../../store/driver.ts";
import { endSilentSessions, heldLocks, Lock, releaseLocks, takeLocks } from "../../store/locks.ts";
import type { Link } from "../../sync/link.ts";
import { inShard, SHARDS, shardOf, shardOfTopic } from "../../sync/topics.ts";
import type { SiteOptions } from "../options.ts";
import { BALANCE_MS } from "./limits.ts";
import { admitter } from "./membership.ts";

type ClusterOptions = Pick<SiteOptions, "name" | "store" | "clock" | "aloneFor" | "onNotice">;

const ALL_SHARDS = Array.from({ length: SHARDS }, (_, shard) => shard);

export class Cluster {
  /** Other hubs may be running on this store. */
  readonly isShared: boolean;
  shards: ReadonlySet<number>;
  isLeader: boolean;
  /** How many servers the store had when it was last asked. */
  count = 1;
  /** The session that holds the locks. A commit that carries this fails once they are lost. */
  term: string | undefined;
  /** Why the store cannot be reached, while it cannot. */
  failure: string | undefined;
  private readonly options: ClusterOptions;
  private readonly listeners: (() => unknown)[] = [];
  private balancing: Promise<void> | undefined;
  private cancel: (() => void) | undefined;

  constructor(options: ClusterOptions) {
    this.options = options;
    this.isShared = options.store.sharing !== undefined && !options.aloneFor;
    this.shards = new Set(this.isShared ? [] : ALL_SHARDS);
    this.isLeader = !this.isShared;
  }

  owns(sender: string): boolean {
    return !this.isShared || this.shards.has(shardOf(sender));
  }

  /** Called when shards, the lead or the session have changed. A lock is given up only once what it returns has settled. */
  onChange(call: () => unknown): void {
    this.listeners.push(call);
  }

  /** The link, with each subscription to all shards cut down to those that this hub owns. */
  narrow(link: Link): Link {
    if (!this.isShared) return link;
    return {
      publish: (topic, payload) => link.publish(topic, payload),
      subscribe: (filter, onMessage, onReady): void => {
        const narrow = (): unknown =>
          link.narrow?.(
            filter,
            [...this.shards].map((shard) => inShard(filter, shard)),
          );
        narrow();
        this.onChange(narrow);
        const take = (topic: string, payload: Uint8Array): unknown =>
          this.shards.has(shardOfTopic(topic)) && onMessage(topic, payload);
        link.subscribe(filter, take, onReady);
      },
    };
  }

  /** Before any commit. Throws if this server cannot run beside those that the store has. */
  async join(consumers: string[]): Promise<void> {
    const { name, aloneFor, store } = this.options;
    await store.sharing?.join(admitter({ name, aloneFor, consumers }));
  }

  /** Resolves once it has taken what is free of its share. */
  start(): Promise<void> | undefined {
    const { store, clock, onNotice } = this.options;
    if (!store.sharing) return undefined;
    this.cancel = (): void => {};
    this.balancing = this.balance()
      .catch(({ message, code }) => {
        this.failure = message || code;
        onNotice({ kind: "failure", cause: "store", subject: "connection", reason: this.failure! });
      })
      .then(() => {
        if (this.cancel) this.cancel = clock.after(BALANCE_MS, () => void this.start());
      });
    return this.balancing;
  }

  /** Its locks go when the store is closed. */
  async stop(): Promise<void> {
    this.cancel?.();
    this.cancel = undefined;
    await this.balancing;
  }

  private async hold(locks: number[]): Promise<void> {
    if (this.isShared) {
      this.shards = new Set(locks.filter((lock) => lock < SHARDS));
      this.isLeader = locks.includes(Lock.lead);
      const reason = `it has ${this.shards.size} of the ${SHARDS} shards${this.isLeader ? ", and leads" : ""}`;
      this.options.onNotice({ kind: "news", cause: "shards", subject: "hub", reason });
    }
    await Promise.allSettled(this.listeners.map(async (call) => call()));
  }

  private async adopt(session: Session): Promise<void> {
    const isFirst = this.term === undefined;
    this.term = session.id;
    session.onClose = (): void => void (this.cancel && this.hold([]));
    if (!isFirst) await this.hold([]);
  }

  private async balance(): Promise<void> {
    const { store } = this.options;
    const session = await this.withWatchdog(store.sharing!.session());
    if (session.id !== this.term) await this.adopt(session);
    await this.withWatchdog(endSilentSessions(session));
    const held = await this.withWatchdog(heldLocks(session));
    this.failure = undefined;
    if (!this.isShared) return;
    const members = held.filter(({ lock }) => lock === Lock.member).sort((a, b) => a.holder - b.holder);
    this.count = members.length;
    const share = Math.floor((SHARDS + members.findIndex(({ isOwn }) => isOwn)) / members.length);
    const taken = new Set(held.map(({ lock }) => lock));
    const own = [...this.shards];
    const surplus = own.splice(share);
    const wanted = ALL_SHARDS.filter((shard) => !taken.has(shard)).slice(0, share - own.length);
    if (!taken.has(Lock.lead)) wanted.push(Lock.lead);
    const gained = wanted.length ? await this.withWatchdog(takeLocks(session, wanted)) : [];
    if (gained.length + surplus.length === 0 || !session.isOpen) return;
    await this.withWatchdog(this.hold([...own, ...gained, ...(this.isLeader ? [Lock.lead] : [])]));
    if (surplus.length) await this.withWatchdog(releaseLocks(session, surplus));
  }

  /** The session may be waiting for a row that a frozen hub has locked, so meanwhile another connection ends frozen sessions. */
  private async withWatchdog<Result>(job: Promise<Result>): Promise<Result> {
    const { store, clock } = this.options;
    return job.finally(repeat(clock, BALANCE_MS, () => void endSilentSessions(store).catch(() => {})));
  }
}
