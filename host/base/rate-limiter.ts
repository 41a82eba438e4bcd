// Token buckets, one for each key.

/** Bounds the memory that strangers can fill. Past it, the least recently used key gets a full bucket again. */
const BUCKETS_MAX = 10_000;

/** Takes `cost` from a key's bucket, and returns 0; or if it has too little, the seconds until it has enough. */
export type Charge = (key: string, cost: number) => number;

export function rateLimiter(burst: number, perSecond: number, nowMs: () => number): Charge {
  const buckets = new Map<string, { left: number; atMs: number }>();
  return (key, cost) => {
    const atMs = nowMs();
    const before = buckets.get(key) ?? { left: burst, atMs };
    const left = Math.min(burst, before.left + ((atMs - before.atMs) * perSecond) / 1000);
    if (left < cost) return Math.ceil((cost - left) / perSecond);
    buckets.delete(key);
    buckets.set(key, { left: left - cost, atMs });
    if (buckets.size > BUCKETS_MAX) buckets.delete(buckets.keys().next().value!);
    return 0;
  };
}
