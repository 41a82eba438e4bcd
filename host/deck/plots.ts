// An entity's plots, over one period.

import type { Series } from "../history/answers.ts";
import type { EntityDetail, ShownField } from "../server/api/answers.ts";
import { get } from "./client.ts";
import { h } from "./dom.ts";
import { PLOTS_SHOWN } from "./limits.ts";
import { type Plot, plotOf, type Window } from "./plot.ts";

export const isPlottable = ({ type }: ShownField): boolean =>
  /^(bool|int32|int64|fixed|duration|enum)$/.test(type.kind);

/** The log ends with its last sealed frame. From there, a sensor that is not stale holds its present value. */
function extended(
  series: Series,
  { value, type }: ShownField,
  { readMs, isStale }: EntityDetail,
  toMs: number,
): Series {
  const tail = series.gaps.find(({ cause, toMs: endMs }) => cause === "outside the log" && endMs === series.toMs);
  if (isStale || value === null || (!tail && series.values.at(-1) === null)) return series;
  const endMs = tail?.fromMs ?? series.toMs;
  const kept = series.values.findLastIndex((each) => each !== null) + 1;
  const present = type.kind === "enum" ? type.members[value as string] : Number(value);
  const length = series.times[kept - 1] === endMs ? kept : series.times.length;
  return {
    ...series,
    times: [...series.times.slice(0, length), Math.min(toMs, Math.max(endMs, readMs ?? toMs)), toMs],
    values: [...series.values.slice(0, length), present, present],
    gaps: series.gaps.filter((gap) => gap !== tail),
    limits: series.limits.map((limit) => (limit.toMs >= endMs ? { ...limit, toMs } : limit)),
  };
}

export class Plots {
  readonly element = h("div", { class: "plots" });
  private readonly handlers: Parameters<typeof plotOf>[1];
  private readonly shown = new Map<string, { plot: Plot; series?: Series | Error }>();

  constructor(handlers: Plots["handlers"]) {
    this.handlers = handlers;
  }

  /** At first: the inputs that have values, and any field that has limits. A vector's parts are left to the plan. */
  choose(fields: ShownField[]): void {
    const numbers = fields.filter(isPlottable);
    const scalars = numbers.filter(({ name }) => !/\.[xyz]$/.test(name));
    const plottable = scalars.length ? scalars : numbers;
    const telling = plottable.filter(({ role, value, low, high }, i) =>
      role === "input" ? value !== null || i === 0 : (low ?? high) !== undefined,
    );
    for (const field of (telling.length ? telling : plottable).slice(0, PLOTS_SHOWN)) this.toggle(field);
  }

  has({ name }: ShownField): boolean {
    return this.shown.has(name);
  }

  toggle(field: ShownField): void {
    const { plot } = this.shown.get(field.name) ?? {};
    if (plot) {
      plot.close();
      plot.element.remove();
      this.shown.delete(field.name);
      return;
    }
    const made = plotOf(field, this.handlers);
    this.shown.set(field.name, { plot: made });
    this.element.append(made.element);
  }

  async load(subject: { world: string; entity: string }, from: number, to: number): Promise<void> {
    const buckets = Math.max(200, this.element.clientWidth);
    for (const [field, each] of this.shown)
      each.series = await get<Series>("series", { ...subject, field, from, to, buckets }).catch((error) =>
        error.status || !each.series ? error : each.series,
      );
  }

  /** The time of the first value, so that a young log fills its plots. */
  get startMs(): number | undefined {
    const starts = [...this.shown.values()].flatMap(({ series }) =>
      series && "times" in series ? (series.times[series.values.findIndex((value) => value !== null)] ?? []) : [],
    );
    return starts.length ? Math.min(...starts) : undefined;
  }

  /** `present` is given if the window ends now. */
  draw(window: Window, present: EntityDetail | undefined): void {
    for (const [name, { plot, series }] of this.shown) {
      const field = present?.fields.find((each) => each.name === name);
      if (series)
        plot.show(field && "times" in series ? extended(series, field, present!, window.toMs) : series, window);
    }
  }

  close(): void {
    for (const { plot } of this.shown.values()) plot.close();
  }
}
