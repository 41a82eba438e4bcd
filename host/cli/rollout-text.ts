// A roll-out's status, and the difference between two packs, for people.

import type { Change, PackDifference } from "../authoring/answers.ts";
import type { RolloutStatus } from "../plugins/rollouts/answers.ts";
import { counted, grouped, printable, table } from "./text.ts";

const PHASES = {
  canary: "is with its canaries",
  all: "has passed its canaries, and goes to all",
  done: "is done",
  "rolling-back": "is being rolled back",
  "rolled-back": "has been rolled back",
};

const MEANINGS = {
  waiting: "not asked yet, or not yet answered",
  unreached: "no answer: offline, or its firmware takes no updates",
  loading: "taking the chunks",
  switching: "sent the last chunk",
  trial: "running it on trial",
  updated: "running it",
  current: "had this pack already",
  trapped: "the pack trapped or ran out of gas",
  silent: "fell silent after it switched",
  refused: "cannot or will not take it",
  restored: "back on the pack before",
  superseded: "in a later roll-out",
};

export function headline({ id, namespace, number, phase, isHalted, reason }: RolloutStatus): string {
  const more = isHalted ? ", and is halted" : reason ? `, since ${reason}` : "";
  return printable(`Roll-out ${id}, of release ${number} of ${namespace}, ${PHASES[phase]}${more}.`);
}

export function statusLines(status: RolloutStatus): string[] {
  const { targets, canaries, stages, troubles } = status;
  const rows = Object.entries(stages).map(([stage, count]) => [stage, grouped(count), MEANINGS[stage as "trial"]]);
  const causes = new Map<string, string[]>();
  for (const { name, reason } of troubles) causes.set(reason, [...(causes.get(reason) ?? []), name]);
  const some = (names: string[]): string => names.slice(0, 3).join(", ") + (names.length > 3 ? " and others" : "");
  return [
    headline(status),
    `${counted(targets, "target")}, ${grouped(canaries)} of them first:`,
    ...table(rows),
    ...[...causes].slice(0, 10).map(([reason, names]) => printable(`${some(names)}: ${reason}.`)),
  ];
}

function changeLines(title: string, changes: Change[]): string[] {
  const lines = changes.flatMap(({ name, from, to }) => [
    ...(from === null ? [] : [`  - ${name}: ${from}`]),
    ...(to === null ? [] : [`  + ${name}: ${to}`]),
  ]);
  return lines.length ? [title, ...lines] : [];
}

function stateLines({ obstacle, losses }: PackDifference["state"]): string[] {
  if (obstacle) return [`State does not carry over: ${obstacle}.`];
  if (losses.length === 0) return ["State carries over."];
  return ["State carries over, but for:", ...table(losses.map(({ name, reason }) => [reason, `--forget ${name}`]))];
}

export function packDifferenceLines({ from, to, fields, settings, rules, sources, state }: PackDifference): string[] {
  if (from.digest === to.digest) return [`They are the same pack, ${from.digest}.`];
  const size = (name: string, key: "tinyBytes" | "stateBytes" | "bundleBytes"): string[] => {
    const change = to[key] - from[key];
    return [
      name,
      `${grouped(from[key])} → ${grouped(to[key])} bytes`,
      change ? `${change > 0 ? "+" : ""}${change}` : "",
    ];
  };
  return [
    `- ${from.namespace} ${from.digest}`,
    `+ ${to.namespace} ${to.digest}`,
    ...changeLines("Fields", fields),
    ...changeLines("Settings", settings),
    ...changeLines("Rules", rules),
    ...sources.flatMap(({ name, lines }) => [name, ...(lines ?? ["It is rewritten."]).map((line) => `  ${line}`)]),
    "Sizes",
    ...table([size("tiny.wasm", "tinyBytes"), size("state", "stateBytes"), size("bundle", "bundleBytes")]),
    ...stateLines(state),
  ].map((line) => printable(line.replaceAll("\t", "    ")));
}
