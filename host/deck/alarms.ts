// A list of raised alarms, and the dialog in which one is acknowledged or a note is written.

import type { RaisedAlarm, SignedIn } from "../server/api/answers.ts";
import { post } from "./client.ts";
import { ask } from "./dialog.ts";
import { type Child, h } from "./dom.ts";
import { mayWrite } from "./screen.ts";
import { ago, label, linkTo, when } from "./words.ts";

export function askForNote(
  title: string,
  action: string,
  send: (text: string) => Promise<unknown>,
  more?: Child,
): void {
  const note = h("textarea", { id: "note", rows: 3, maxlength: 500, autofocus: true });
  const remark = h("p", { class: "muted" }, "It is kept under your name, and cannot be changed.");
  ask(title, [more, h("label", { for: "note" }, "Note"), note, remark], { [action]: () => send(note.value.trim()) });
}

export function alarmList(me: SignedIn, alarms: RaisedAlarm[], onChange: () => void, isNamed = true): HTMLElement {
  const rows = alarms.map((alarm) => {
    const { id, world, entity, rule, raisedMs, acknowledgement: said } = alarm;
    const message = alarm.message ?? label(rule);
    // A site alarm may be about a part that is no entity.
    const hasPage = !alarm.origin;
    const acknowledge = (): void =>
      askForNote(`${message}: ${entity}`, "Acknowledge", (text) =>
        post("acknowledgements", { id, world, entity, rule, text }).then(onChange),
      );
    return h(
      "li",
      { class: said ? "known" : "new", "data-key": JSON.stringify([world, entity, rule]) },
      h(
        "div",
        {},
        h("strong", {}, message),
        isNamed && (hasPage ? h("a", { href: linkTo(alarm) }, entity) : h("strong", {}, entity)),
        h(
          "span",
          { class: "muted", title: when(raisedMs) },
          ago(raisedMs),
          isNamed && world !== entity && ` · ${world}`,
        ),
        said &&
          h("p", { class: "muted" }, `Acknowledged by ${said.who} ${ago(said.timeMs)}`, said.text && `: ${said.text}`),
      ),
      !said && mayWrite(me) && h("button", { onclick: acknowledge }, "Acknowledge"),
    );
  });
  return h("ul", { class: "alarms" }, rows);
}
