// Settings and commands as people read them.

import type { Author, CommandView, EditView, SettingView, Shadow } from "../plugins/settings/answers.ts";
import { counted, LISTED_MAX, printable, rest, table } from "./text.ts";

const timeOf = (timeMs: number): string => new Date(timeMs).toISOString().replace(/\.\d+/, "");
const byLine = ({ who, place, timeMs }: Author): string =>
  `${who}${place === "here" ? "" : ` ${place}`}, ${timeOf(timeMs)}`;

export const isInLine = ({ desired, reported }: SettingView): boolean => (desired ?? reported) === reported;

function editLine(edit: EditView): string {
  return `${edit.value === null ? "unset" : "set"}${edit.isInherited ? " for all" : ""} by ${byLine(edit)}`;
}

function settingLines(settings: SettingView[]): string[] {
  if (!settings.length) return [];
  const rows = settings.flatMap((setting) => {
    const { name, desired, reported, edit, losers, exceptions } = setting;
    return [
      [name, desired ?? "-", isInLine(setting) ? reported : `${reported} (pending)`, edit ? editLine(edit) : ""],
      ...losers.map((loser) => ["  LOST", loser.value ?? "-", "", `${editLine(loser)}, unaware of the edit that won`]),
      ...(exceptions.length ? [["", "", "", `these have their own: ${exceptions.join(", ")}`]] : []),
    ];
  });
  return table([["setting", "desired", "reported", ""], ...rows]);
}

function commandRow(shadow: Shadow, command: CommandView): string[] {
  const { entity, name, args, state, reason, expiresMs } = command;
  const words = Object.entries(args).map(([key, value]) => `${key}=${value}`);
  const text = [...(entity === shadow.entity ? [] : [`${entity}:`]), name, ...words].join(" ");
  const remark = state === "pending" ? `expires ${timeOf(expiresMs)}` : reason;
  return [state, text, `sent by ${byLine(command)}${remark && `; ${remark}`}`];
}

function shadowText(shadow: Shadow): string[] {
  const { world, entity, tags, settings, overrides, commands, offers } = shadow;
  const names = new Set(offers.map(({ name, output }) => (output ? `${name} ${output}` : name)));
  return [
    printable([world, entity, ...tags.map((tag) => `@${tag}`)].filter(Boolean).join(" ")),
    ...settingLines(settings),
    ...table(
      overrides.map(({ output, value, untilMs }) => [
        `${output} is held at ${value}${untilMs === null ? "" : ` until ${timeOf(untilMs)}`}`,
      ]),
    ),
    ...table(commands.map((command) => commandRow(shadow, command))),
    ...table(names.size ? [[`takes: ${[...names].join(", ")}`]] : []),
  ];
}

export function shadowLines(shadows: Shadow[]): string[] {
  const isOpen = ({ settings, commands }: Shadow): boolean =>
    !settings.every(isInLine) || commands.some(({ state }) => state === "pending");
  const open = shadows.filter(isOpen);
  const ordered = [...open, ...shadows.filter((shadow) => !isOpen(shadow))];
  const summary =
    shadows.length > 1 ? [`${counted(shadows.length, "target")}, ${open.length} with something pending.`] : [];
  return [...ordered.slice(0, LISTED_MAX).flatMap(shadowText), ...rest(shadows.length), ...summary];
}
