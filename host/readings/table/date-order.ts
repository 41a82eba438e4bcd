// Whether "03/04/26" has the day, the month or the year first, from the other rows of the file.

import { OrixError } from "../../base/errors.ts";
import { quote } from "../report.ts";
import { cellText, nextRow } from "../rows.ts";
import { clearStamp, createStamp, type Stamp, scanStamp } from "../time/stamp.ts";
import { type DateOrder, needsOrder, stampOf, wallTime } from "../time/times.ts";
import { type Layout, openData } from "./layout.ts";

const ORDERS: DateOrder[] = ["dmy", "mdy", "ymd"];

/** The orders in which the stamp is a date. */
export function possibleOrders(stamp: Stamp, orders = ORDERS): DateOrder[] {
  return orders.filter((order) => !Number.isNaN(wallTime(stamp, order)));
}

function headingOrder(heading: string): DateOrder | undefined {
  const [, ...parts] = /\b(d|m|y)\1*[-/. ](d|m|y)\2*[-/. ](d|m|y)/.exec(heading.toLowerCase()) ?? [];
  return ORDERS.find((order) => order === parts.join(""));
}

function doubtError(layout: Layout, text: string, orders: DateOrder[]): OrixError {
  const format = new Intl.DateTimeFormat("en-GB", { dateStyle: "long", timeZone: "UTC" });
  const dates = orders.map((order) => format.format(wallTime(stampOf(text)!, order)));
  const options = orders.map((order) => `--dates ${order}`);
  return new OrixError(
    `${layout.file}: ${quote(text)} could be ${dates.join(" or ")}, and no row settles it. Pass ${options.join(" or ")}.`,
  );
}

/** A two-digit year may come first, but that is usual only with dashes. */
function likely(orders: DateOrder[], dashed: boolean): DateOrder[] {
  return dashed || orders.length === 1 ? orders : orders.filter((order) => order !== "ymd");
}

export function surveyDateOrder(layout: Layout, column: number): DateOrder {
  const rows = openData(layout);
  const stamp = createStamp();
  let orders = ORDERS;
  let first: number[] | undefined;
  let previous: number[] | undefined;
  let dashed = false;
  let doubtful: string | undefined;
  while (orders.length > 1 && nextRow(rows)) {
    clearStamp(stamp);
    if (column >= rows.count || !scanStamp(stamp, rows.buffer, rows.starts[column], rows.ends[column])) continue;
    if (!needsOrder(stamp) || previous?.every((number, at) => number === stamp.numbers[at])) continue;
    const possible = possibleOrders(stamp, orders);
    if (possible.length === 0) continue;
    previous = [...stamp.numbers];
    first ??= previous;
    dashed = stamp.dashed;
    orders = possible;
    // Readings a day apart are common, and a year apart to the day are not.
    const changed = previous.map((number, at) => Number(number !== first![at])).join("");
    if (changed === "001" && orders.includes("ymd")) orders = ["ymd"];
    if (changed === "100" && orders.length > 1) orders = orders.filter((order) => order !== "ymd");
    const meanings = new Set(likely(orders, dashed).map((order) => wallTime(stamp, order)));
    if (meanings.size > 1) doubtful ??= cellText(rows, column);
  }
  const hinted = [layout.headings, ...layout.subheadings].map((cells) => headingOrder(cells[column] ?? ""));
  const hint = orders.find((order) => hinted.includes(order));
  const left = likely(orders, dashed);
  if (hint || left.length === 1 || !doubtful) return hint ?? left[0];
  throw doubtError(layout, doubtful, left);
}
