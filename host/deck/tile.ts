// One entity in the overview.

import type { EntitySummary, ShownField } from "../server/api/answers.ts";
import { chip, h, svg } from "./dom.ts";
import { ago, isBeyond, label, linkTo, number, valueText } from "./words.ts";

export function statusOf({ alarms, isStale }: EntitySummary): HTMLElement {
  if (alarms.length === 0) return isStale ? chip("warn", "Stale") : chip("ok", "OK");
  return chip("alarm", alarms.length > 1 ? `${alarms.length} alarms` : (alarms[0].message ?? label(alarms[0].rule)));
}

/** Where the value lies between its limits, which are a quarter in from each end. */
function gauge(field: ShownField): SVGElement | undefined {
  const { value, low, high } = field;
  if (value === null || low === undefined || high === undefined || high <= low) return undefined;
  const share = Math.min(97, Math.max(3, 25 + (50 * (Number(value) - low)) / (high - low)));
  return svg(
    "svg",
    { class: "gauge", role: "img", "aria-label": `Limits: ${low} to ${high}` },
    svg("rect", { class: "track", y: 4, width: "100%", height: 4, rx: 2 }),
    svg("rect", { class: "band", x: "25%", y: 4, width: "50%", height: 4 }),
    [low, high].map((limit, i) => svg("text", { x: `${25 + 50 * i}%`, y: 23 }, number(limit))),
    svg("circle", { class: isBeyond(field) ? "beyond" : undefined, cx: `${share}%`, cy: 6, r: 5 }),
  );
}

export function valueWithUnit(field: ShownField): HTMLElement {
  const unit = field.value !== null && field.unit && h("small", {}, ` ${field.unit}`);
  return h("span", { class: isBeyond(field) ? "value beyond" : "value" }, valueText(field, field.value), unit);
}

export function tile(summary: EntitySummary, showsWorld: boolean): HTMLElement {
  const { world, entity, type, readMs, isStale, alarms, fields } = summary;
  const [first, ...others] = fields;
  const age = readMs === null ? first?.role === "input" && "No reading yet" : `Read ${ago(readMs)}`;
  return h(
    "a",
    {
      class: `card tile${alarms.length ? " alarmed" : ""}${isStale ? " stale" : ""}`,
      href: linkTo(summary),
      "data-key": linkTo(summary),
    },
    h("div", { class: "line" }, h("h3", {}, entity[0] === "#" ? `${type} ${entity}` : entity), statusOf(summary)),
    first && h("div", { class: "lead" }, valueWithUnit(first), h("span", { class: "muted" }, label(first.name))),
    first && gauge(first),
    others.map((field) =>
      h("div", { class: "line" }, h("span", { class: "muted" }, label(field.name)), valueWithUnit(field)),
    ),
    h(
      "div",
      { class: "line foot muted" },
      h("span", {}, showsWorld && world !== entity ? world : type),
      h("span", {}, age),
    ),
  );
}
