// An entity's fields, grouped by their role. A field of numbers can be plotted or not.

import type { ShownField } from "../server/api/answers.ts";
import { type Child, h } from "./dom.ts";
import { isPlottable, type Plots } from "./plots.ts";
import { valueWithUnit } from "./tile.ts";
import { label } from "./words.ts";

const GROUPS = { input: "Readings", output: "Outputs", derived: "Worked out", state: "State" };

export function valuesOf(fields: ShownField[], plots: Plots, onToggle: () => void): Child {
  function row(field: ShownField): HTMLElement {
    const toggle = (): void => {
      plots.toggle(field);
      onToggle();
    };
    const parts = [h("span", {}, label(field.name)), valueWithUnit(field)];
    if (!isPlottable(field)) return h("div", { class: "line field" }, parts);
    return h(
      "button",
      { class: "line field", title: "Plot", "aria-pressed": String(plots.has(field)), onclick: toggle },
      parts,
    );
  }
  return Object.entries(GROUPS).map(([role, title]) => {
    const own = fields.filter((field) => field.role === role);
    return own.length > 0 && [h("h4", {}, title), own.map(row)];
  });
}
