// The API's tokens, sessions and sign-in links, each under the hash of its secret, which is kept nowhere.

import { type Sql, type Write, write } from "./driver.ts";
import { saveFact } from "./facts.ts";

/** Set once a store has had a token. */
export const TOKENS_FACT = "tokens";

export interface TokenCredential {
  kind: "token" | "session" | "link";
  /** The token's name. Revoking a token also ends its sessions and links. */
  name: string;
  /** What the token may do, as JSON. */
  rights: string;
}

export function addToken(hash: string, name: string, rights: string): Write[] {
  return [write("insert into tokens values (?, ?)", name, rights), addCredential(hash, "token", name, null)];
}

export function addCredential(
  hash: string,
  kind: TokenCredential["kind"],
  name: string,
  expiresMs: number | null,
): Write {
  return write("insert into credentials values (?, ?, ?, ?)", hash, kind, name, expiresMs);
}

export async function readCredential(sql: Sql, hash: string, nowMs: number): Promise<TokenCredential | undefined> {
  const text = `select kind, name, rights from credentials join tokens using (name)
    where hash = ? and (expires_ms is null or expires_ms > ?)`;
  return (await sql.query<TokenCredential>(text, hash, nowMs))[0];
}

export function readTokens(sql: Sql): Promise<Omit<TokenCredential, "kind">[]> {
  return sql.query("select name, rights from tokens");
}

/** Turns a sign-in link into a session. If two requests use one link at once, only one succeeds. */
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
