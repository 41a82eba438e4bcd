// Runs a user's SQL on PostgreSQL. The connection is the store's own, which may read keys, tokens and every world, and
// a role of fewer rights would not do: any role can take the hubs' advisory locks, or set its role back. So PostgreSQL
// first parses the SQL into a view, and it runs only if all that the view names is a query table or a harmless function.

import { once } from "node:events";
import pg from "pg";
import { UsageError } from "../../base/errors.ts";
import type { PostgresLocation } from "../../store/open.ts";
import { decodeText, encode } from "../../store/postgres/dialect.ts";
import { connect, isoOf, SCHEMA } from "../projections/tables/postgres.ts";
import { quoted } from "../projections/tables/tables.ts";
import type { QueryStatement, RowReader } from "./answer.ts";

/** Of the functions whose result depends on more than their arguments: those that look only at settings or the clock. */
const HARMLESS =
  "^(date|time|interval|json|array_to_|make_|ts_match|ts_headline|concat)|" +
  "^(plain|phrase|websearch_)?to_(char|date|timestamp|number|jsonb?|tsquery|tsvector)$|" +
  "^(now|age|extract|format|overlaps|generate_series|in_range|anytextcat|textanycat|row_to_json|random)$";

/** Objects from this number on were made after the database was. */
const FIRST_OWN_OID = 16_384;

const FORBIDDEN_NAMES = `with rule as (select oid, ev_class, ev_action::text from pg_rewrite where ev_class = 'pg_temp.asked'::regclass),
  named as (select found[1] as kind, found[2]::oid as oid
    from rule, regexp_matches(ev_action, ':(relid|funcid|opfuncid|aggfnoid|winfnoid) ([1-9]\\d*)', 'g') found),
  allowed as (select ev_class as oid from rule union all select unnest($1::regclass[]))
  select oid::regclass::text as name from named where kind = 'relid' and oid not in (select oid from allowed)
  union all select proname || '()' from named join pg_proc using (oid) where kind <> 'relid'
    and not (oid < ${FIRST_OWN_OID} and proname !~ '^_?pg_' and (provolatile = 'i' or proname ~ '${HARMLESS}'))
  union all select pg_describe_object(refclassid, refobjid, 0) from pg_depend, rule
    where classid = 'pg_rewrite'::regclass and objid = rule.oid and refobjid >= ${FIRST_OWN_OID}
    and refobjid not in (select oid from allowed)`;

const { BOOL, FLOAT4, FLOAT8, INT2, INT4, INT8, NUMERIC, TIMESTAMPTZ } = pg.types.builtins;
const PARSERS: Record<number, (text: string) => unknown> = {
  ...Object.fromEntries([FLOAT4, FLOAT8, INT2, INT4].map((oid) => [oid, Number])),
  [INT8]: BigInt,
  [NUMERIC]: (text) => (/^-?\d+$/.test(text) ? BigInt(text) : Number(text)),
  [BOOL]: (text) => Number(text === "t"),
  [TIMESTAMPTZ]: isoOf,
};
const types = { getTypeParser: (oid: number) => PARSERS[oid] ?? decodeText } as pg.CustomTypesConfig;

function literal(value: string | number | null): string {
  return typeof value === "string" ? pg.escapeLiteral(encode(value) as string) : `(${value})`;
}

/** A view takes no parameters. */
function subqueryOf({ sql, parameters }: QueryStatement): string {
  const left = [...parameters];
  const filled = sql.replace(/'[^']*'|"[^"]*"|--.*|\/\*[\s\S]*?\*\/|[?;]/g, (found, at: number) => {
    if (found === ";") return /^\s*(--.*\s*)*$/.test(sql.slice(at + 1)) ? "" : found;
    return found === "?" && left.length ? literal(left.shift()!) : found;
  });
  if (left.length) throw new UsageError('The query has more parameters than "?". Give one for each.');
  return `(${filled}\n) as answer`;
}

/** Gives the names under which the views may be read. */
async function narrow(client: pg.Client, views: string[], worlds: string[] | undefined): Promise<string[]> {
  if (!worlds) return views.map((view) => `${SCHEMA}.${quoted(view)}`);
  // Without the barrier, a condition that fails could tell of rows that it should never have seen.
  const own = `world = any (array[${worlds.map(literal)}]::text[])`;
  for (const view of views.map(quoted))
    await client.query(
      `create temp view ${view} with (security_barrier) as select * from ${SCHEMA}.${view} where ${own}`,
    );
  return views.map((view) => `pg_temp.${quoted(view)}`);
}

/** Without `worlds` it reads all. Nothing that it makes outlives the connection's one transaction. */
export function readPostgres(location: PostgresLocation, views: string[], worlds: string[] | undefined): RowReader {
  return async (statement, take) => {
    const client = await connect(location);
    const subquery = subqueryOf(statement);
    await client.query("begin");
    const allowed = await narrow(client, views, worlds);
    await client.query(`set local statement_timeout = ${Math.min(Math.ceil(statement.timeMs), 2 ** 31 - 1)}`);
    // The extended protocol takes one statement only.
    const vet = { text: `create temp view asked as select from ${subquery}`, queryMode: "extended" };
    await client.query(vet);
    const [forbidden] = (await client.query(FORBIDDEN_NAMES, [allowed])).rows;
    if (forbidden) throw new Error(`it may not use ${forbidden.name}`);
    await client.query("set transaction read only");
    const text = `select * from ${subquery} limit ${statement.rowsMax + 1}`;
    const query = client.query(
      new pg.Query({ text, types, rowMode: "array", queryMode: "extended" } as pg.QueryConfig),
    );
    const isFull = new Promise<[pg.QueryResult]>((resolve) =>
      query.on("row", (cells, result) => take(cells) || resolve([result!])),
    );
    const [{ fields }] = (await Promise.race([once(query, "end"), isFull])) as [pg.QueryResult];
    return fields.map(({ name }) => name);
  };
}
