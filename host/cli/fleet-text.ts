// A fleet's results as people read them.

import type { LiveResult } from "../../firmware-sim/fleet/live.ts";
import type { AlarmSummary, FleetSummary } from "../../firmware-sim/fleet/summary.ts";
import { formatDuration } from "../world/values.ts";
import { counted, grouped, table } from "./text.ts";

function timeText(seconds: number | null): string {
  return seconds === null ? "–" : formatDuration(1000 * Math.round(seconds));
}

function alarmRow({ rule, raised, truth }: AlarmSummary): string[] {
  if (!truth) return [rule, grouped(raised), ...Array(6).fill("–")];
  const example = (count: number, device: number | null): string =>
    grouped(count) + (count ? ` (device ${device})` : "");
  return [
    rule,
    grouped(raised),
    example(truth.falseAlarms, truth.firstFalse),
    grouped(truth.incidents),
    example(truth.missed + truth.unheard, truth.firstMissed),
    grouped(truth.open),
    timeText(truth.deviceDelaySeconds),
    timeText(truth.hubDelaySeconds),
  ];
}

export function summaryLines(summary: FleetSummary): string[] {
  const { devices, readings, delivered, wireBytes, deviceDays, sensors, alarms } = summary;
  const errors = sensors.map(({ field, unit, sensorError, pictureError }) => [
    field,
    ...[sensorError, pictureError].map((error) => (error === null ? "–" : `${Number(error.toPrecision(2))} ${unit}`)),
  ]);
  const headings = ["Alarm", "Raised", "False", "Incidents", "Missed", "Still open", "Delay on device", "At hub"];
  return [
    `${counted(devices, "device")} made ${counted(readings, "reading")}, and the hub got ${grouped(delivered)}.`,
    ...table([
      ["Bytes a day, for a device", grouped(Math.round(wireBytes / deviceDays))],
      ["Messages a second, at the peak", grouped(Math.ceil(summary.peakMessagesPerSecond))],
      ["Mean age of the hub's picture", timeText(summary.pictureAgeSeconds)],
    ]),
    ...(errors.length ? ["", ...table([["Mean distance from the truth", "Sensor", "Hub"], ...errors])] : []),
    ...(alarms.length ? ["", ...table([headings, ...alarms.map(alarmRow)])] : []),
    "",
    `Digest ${summary.digest}`,
  ];
}

export function liveLines({ devices, readings, digest, live }: LiveResult, receiver: "hub" | "broker"): string[] {
  const unit = receiver === "hub" ? "frame" : "message";
  return [
    `${counted(devices, "device")} made ${counted(readings, "reading")} in ${live.seconds.toFixed(1)} s, ` +
      `at a pace of ${Number(live.pace.toPrecision(3))}.`,
    `They published ${counted(live.messages, "message")} of ${counted(live.bytes, "byte")} in all, ` +
      `and the scenario dropped ${grouped(live.dropped)}.`,
    live.unacknowledged
      ? `The ${receiver} did not acknowledge ${counted(live.unacknowledged, unit)}. Check that it runs, and takes these devices.`
      : `The ${receiver} acknowledged every ${unit}.`,
    `Digest ${digest}`,
  ];
}
