// An entity's settings, desired beside reported, and its commands with their outcomes.

import type { Author, CommandView, EditView, SettingView, Shadow } from "../plugins/settings/answers.ts";
import { coalesced, get, post, request } from "./client.ts";
import { askForCommand, askForSetting, askForTag, type Done } from "./control-forms.ts";
import { ask } from "./dialog.ts";
import { type Child, card, chip, h, problem, render } from "./dom.ts";
import { COMMANDS_SHOWN, CONTROLS_REFRESH_MS } from "./limits.ts";
import type { EntityId } from "./screen.ts";
import { ago, label, sentence, when } from "./words.ts";

const TONES = { pending: "warn", applied: "ok", expired: "plain", refused: "alarm", unconfirmed: "warn" } as const;

const byLine = ({ who, place, timeMs }: Author): string =>
  `by ${who}${place === "here" ? "" : ` ${place}`}, ${ago(timeMs)}`;
const said = (value: unknown): string => ({ true: "Yes", false: "No" })[`${value}` as "true"] ?? `${value}`;
const muted = (text: Child): Child => text && h("p", { class: "muted" }, text);
const quiet = (text: string, name: string, onclick: () => unknown): HTMLElement =>
  h("button", { class: "quiet", "aria-label": name, onclick }, text);

function editLine(edit: EditView): string {
  return `${edit.value === null ? "Unset" : "Set"}${edit.isInherited ? " for all" : ""} ${byLine(edit)}`;
}

function settingRow(shadow: Shadow, setting: SettingView, done: Done | undefined): HTMLElement {
  const { name, desired, reported, edit, losers } = setting;
  const own = name.slice(name.indexOf(".") + 1);
  const title = label(shadow.settings.filter((each) => each.name.endsWith(`.${own}`)).length > 1 ? name : own);
  const lost = (loser: EditView): string =>
    `${loser.value === null ? "Unset" : said(loser.value)}, ${byLine(loser)}, lost to a concurrent edit`;
  return h(
    "li",
    { "data-key": name },
    h(
      "div",
      { class: "setting" },
      h("span", {}, title),
      h("span", { class: "value" }, desired === null ? "–" : said(desired)),
      h("span", { class: "value" }, said(reported)),
      done && quiet("Change", `Change ${title}`, () => askForSetting(shadow, setting, title, done)),
    ),
    muted(edit && [desired !== reported && chip("warn", "Pending"), editLine(edit)]),
    losers.map((loser) => h("p", { class: "lost" }, lost(loser))),
  );
}

function tagsOf(shadow: Shadow, done: Done | undefined): Child {
  const { world, entity, tags } = shadow;
  const remove = (tag: string): void =>
    ask(`Take ${entity || world} out of @${tag}?`, [], {
      Remove: () => request("DELETE", "tags", { world, entity: entity || undefined, tag }).then(done),
    });
  const chips = tags.map((tag) =>
    done ? quiet(`@${tag} ×`, `Remove the tag ${tag}`, () => remove(tag)) : chip("plain", `@${tag}`),
  );
  return h("span", { class: "tags" }, chips, done && quiet("Add a tag", "Add a tag", () => askForTag(shadow, done)));
}

function commandRow(command: CommandView): HTMLElement {
  const { id, name, args, state, reason, expiresMs } = command;
  const terms = Object.entries(args).map(([key, value]) => `${key} ${said(value)}`);
  const remark = state === "pending" ? `Expires ${when(expiresMs)}` : sentence(reason);
  return h(
    "li",
    { "data-key": id },
    h(
      "div",
      { class: "line" },
      h("span", {}, h("strong", {}, label(name)), " ", terms.join(", ")),
      chip(TONES[state], label(state)),
    ),
    muted(`Sent ${byLine(command)}`),
    muted(remark),
  );
}

function commandsOf(shadow: Shadow, done: Done | undefined): Child {
  const { world, entity, offers, overrides, commands } = shadow;
  const buttons = offers.map((offer) => {
    const title = label([offer.name, offer.output ?? ""].join(" "));
    return done && h("button", { onclick: () => askForCommand(shadow, offer, title, done) }, title);
  });
  const held = overrides.map(({ output, value, untilMs }) => {
    const release = (): void =>
      ask(`Give ${output} back to its rules?`, [], {
        Release: () =>
          post("commands", { world, entity: entity || undefined, name: "release", args: { output } }).then(done),
      });
    const text = `${label(output)} is held at ${said(value)}${untilMs === null ? "" : ` until ${when(untilMs)}`}`;
    return h("p", { class: "line held" }, text, done && quiet("Release", `Release ${output}`, release));
  });
  const rows = commands.filter(({ state }, i) => i < COMMANDS_SHOWN || state === "pending").map(commandRow);
  const isEmpty = !commands.length && !(done && offers.length);
  return (
    !isEmpty &&
    card("Commands", h("div", {}, held), h("div", { class: "offers" }, buttons), h("ul", { class: "controls" }, rows))
  );
}

export interface Controls {
  element: HTMLElement;
  /** Called each second. A gateway's word of an edit or an outcome comes in no frame, so no beat tells of it. */
  refresh(): void;
}

export function controlsOf(subject: EntityId, mayWrite: boolean): Controls {
  const element = h("div", { class: `stack${mayWrite ? " changeable" : ""}` });
  let dueMs = 0;
  function show(shadow: Shadow): void {
    const { settings, commands } = shadow;
    const done = mayWrite ? load : undefined;
    const head = h("div", { class: "setting muted" }, h("span"), h("span", {}, "Desired"), h("span", {}, "Reported"));
    const rows = settings.map((setting) => settingRow(shadow, setting, done));
    const list = rows.length ? [head, h("ul", { class: "controls" }, rows)] : muted("Its pack has none.");
    render(element, card(["Settings", tagsOf(shadow, done)], list), commandsOf(shadow, done));
    const isBehind = settings.some(({ desired, reported }) => (desired ?? reported) !== reported);
    if (isBehind || commands.some(({ state }) => state === "pending")) dueMs = 0;
  }
  const load = coalesced(async () => {
    dueMs = Date.now() + CONTROLS_REFRESH_MS;
    // The page's heading says so if the server or the entity is gone.
    await get<Shadow>("controls", subject).then(show, (error) => {
      if (![0, 400, 404].includes(error.status)) render(element, problem(error));
    });
  });
  void load();
  return { element, refresh: () => void (Date.now() >= dueMs && load()) };
}
