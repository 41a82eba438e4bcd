// The API's tokens, sessions and sign-in links, each under the hash of its secret, which is kept nowhere.

import { type Sql, type Write, write } from "./driver.ts";
import { saveFact } from "./facts.ts";

/** Set once a store has had a token. */
export const TOKENS_FACT = "tokens";

export interface Pass {
  kind: "token" | "session" | "link";
  /** Of the token, which the others end with. */
  name: string;
  /** What the token may do, as JSON. */
  rights: string;
}

export function addToken(hash: string, name: string, rights: string): Write[] {
  return [write("insert into tokens values (?, ?)", name, rights), addPass(hash, "token", name, null)];
}

export function addPass(hash: string, kind: Pass["kind"], name: string, expiresMs: number | null): Write {
  return write("insert into credentials values (?, ?, ?, ?)", hash, kind, name, expiresMs);
}

export async function readPass(sql: Sql, hash: string, nowMs: number): Promise<Pass | undefined> {
  const text = `select kind, name, rights from credentials join tokens using (name)
    where hash = ? and (expires_ms is null or expires_ms > ?)`;
  return (await sql.query<Pass>(text, hash, nowMs))[0];
}

export function readTokens(sql: Sql): Promise<Omit<Pass, "kind">[]> {
  return sql.query("select name, rights from tokens");
}

/** Of two that trade one link at once, only one makes a session. */
export function tradeLink(link: string, session: string, expiresMs: number): Write {
  return write(
    "update credentials set hash = ?, kind = 'session', expires_ms = ? where hash = ?",
    session,
    expiresMs,
    link,
  );
}

export function dropSession(hash: string): Write {
  return write("delete from credentials where hash = ? and kind = 'session'", hash);
}

export function dropExpired(nowMs: number): Write {
  return write("delete from credentials where expires_ms <= ?", nowMs);
}

export function dropToken(name: string): Write {
  return write("delete from tokens where name = ?", name);
}

/** As if the store had never had one. */
export function dropTokens(): Write[] {
  return [write("delete from tokens"), saveFact(TOKENS_FACT, undefined)];
}
