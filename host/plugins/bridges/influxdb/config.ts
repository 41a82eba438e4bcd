import type * as z from "zod";
import { flag, login, secret, section, text } from "../../../readings/yaml/shapes.ts";
import type { PlanContext } from "../bridge.ts";
import { sinkUrl, tokenText } from "../config-checks.ts";
import type { SinkEndpoint } from "../sink.ts";

export const shape = section({
  url: secret,
  database: text.optional(),
  org: text.optional(),
  bucket: text.optional(),
  token: secret.optional(),
  username: login.username,
  password: login.password,
  ca: secret.optional(),
  derived: flag.default(false),
});

export type InfluxPlan = SinkEndpoint & { derived: boolean };

type Given = z.output<typeof shape>;

/** InfluxDB 3 takes all three ways of writing. Each is told to expect nanoseconds, where it would not by default. */
function writeUrl({ url: given, database, org, bucket }: Given, context: PlanContext): URL {
  const url = sinkUrl(given, context);
  const isWhole = /\/write(?:_lp)?\/?$/.test(url.pathname);
  if (!isWhole) url.pathname = url.pathname.replace(/\/?$/, bucket ? "/api/v2/write" : "/write");
  for (const [key, value] of Object.entries({ db: database, org, bucket })) if (value) url.searchParams.set(key, value);
  if (url.searchParams.has("db") === url.searchParams.has("bucket"))
    context.fail([], 'Give either "database", for InfluxDB 1 or 3, or "bucket" and "org", for InfluxDB 2.');
  if (url.searchParams.has("bucket") && !url.searchParams.has("org") && !url.searchParams.has("orgID"))
    context.fail([], 'A bucket belongs to an organisation. Give its name as "org".');
  if (/_lp\/?$/.test(url.pathname)) url.searchParams.set("precision", "nanosecond");
  else url.searchParams.delete("precision");
  return url;
}

export function plan(given: Given, context: PlanContext): InfluxPlan {
  const { token, username, password, ca } = given;
  const url = writeUrl(given, context);
  if (!username !== !password || (token && username))
    context.fail([], 'Give either "token", or both "username" and "password".');
  context.readTls([], ca && { ca }, url.href);
  const scheme = /_lp\/?$/.test(url.pathname) ? "Bearer" : "Token";
  const authorization = token
    ? `${scheme} ${tokenText(token, ["token"], context)}`
    : username && `Basic ${Buffer.from(`${username}:${password!.text}`).toString("base64")}`;
  return { url: url.href, authorization, ca: ca?.text, derived: given.derived };
}
