// The controls of time: the period that is plotted, and the moment in it that is looked at.

import { h, render } from "./dom.ts";
import type { Window } from "./plot.ts";

const HOUR_MS = 3_600_000;
const PERIODS = { "1 h": 1, "6 h": 6, "24 h": 24, "7 d": 168, "30 d": 720, "1 y": 8760 };
export const SPAN_MS_DEFAULT = 24 * HOUR_MS;

export interface ScrubberActions {
  setSpan(spanMs: number): void;
  /** With no time, to the present. */
  goTo(atMs?: number): void;
  step(ticks: number): void;
}

/** As a datetime-local input has it. */
function localText(timeMs: number): string {
  return new Date(timeMs - 60_000 * new Date(timeMs).getTimezoneOffset()).toISOString().slice(0, 19);
}

export function scrubber({ setSpan, goTo, step }: ScrubberActions): {
  element: HTMLElement;
  show(window: Window, spanMs: number, isLive: boolean): void;
} {
  const periods = h("div", { class: "periods", role: "group", "aria-label": "Period" });
  const slider = h("input", { type: "range", "aria-label": "Time", min: 0, max: 500 });
  const moment = h("input", { type: "datetime-local", step: 1, "aria-label": "Moment" });
  const now = h("button", { onclick: () => goTo() }, "Now");
  const stepper = (ticks: number, name: string, sign: string): HTMLElement =>
    h("button", { "aria-label": name, title: name, onclick: () => step(ticks) }, sign);
  moment.onchange = (): unknown =>
    new Date(moment.value).getFullYear() >= 1970 && goTo(new Date(moment.value).getTime());
  const steps = h("div", { class: "actions" }, stepper(-1, "Step back", "‹"), moment, stepper(1, "Step on", "›"), now);
  return {
    element: h("div", { class: "card scrubber" }, periods, slider, steps),
    show({ fromMs, toMs, atMs = toMs }, spanMs, isLive): void {
      const buttons = Object.entries(PERIODS).map(([name, hours]) =>
        h(
          "button",
          { "aria-pressed": String(hours * HOUR_MS === spanMs), onclick: () => setSpan(hours * HOUR_MS) },
          name,
        ),
      );
      render(periods, buttons);
      const stepMs = (toMs - fromMs) / Number(slider.max);
      slider.valueAsNumber = Math.round((atMs - fromMs) / stepMs) || 0;
      slider.ariaValueText = new Date(atMs).toLocaleString();
      slider.oninput = (): void => goTo(Math.round(fromMs + slider.valueAsNumber * stepMs));
      if (document.activeElement !== moment) moment.value = localText(atMs);
      now.className = isLive ? "" : "primary";
    },
  };
}
