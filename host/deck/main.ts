// The Deck: signs in, follows the server, and shows the screen that the address names.

import type { Beat, SignedIn } from "../server/api/answers.ts";
import { get, hasSession, signIn, signOut } from "./client.ts";
import { chip, h, problem, render } from "./dom.ts";
import { fleetScreen } from "./fleet.ts";
import { RECONNECT_MS } from "./limits.ts";
import { watch } from "./live.ts";
import type { Screen } from "./screen.ts";
import { when } from "./words.ts";

const brand = (): HTMLElement =>
  h(
    "a",
    { class: "brand", href: "#" },
    h("img", { src: "deck/icon.svg", alt: "", width: 24, height: 24 }),
    "Orix Deck",
  );

const addressed = (): URLSearchParams => new URLSearchParams(location.hash.slice(1));

function showSignIn(error?: unknown): void {
  const token = h("input", { id: "token", type: "password", required: true, autocomplete: "off" });
  const outcome = h("div", {}, Boolean(error) && problem(error));
  function submit(event: Event): void {
    event.preventDefault();
    signIn(token.value.trim()).then(start, (refusal) => render(outcome, problem(refusal)));
  }
  const form = h(
    "form",
    { class: "card sign-in", onsubmit: submit },
    brand(),
    h("h1", {}, "Sign in"),
    h("p", { class: "muted" }, "Paste a token, or open the link that ", h("code", {}, "orix token link"), " prints."),
    h("label", { for: "token" }, "Token"),
    token,
    outcome,
    h("button", { class: "primary" }, "Sign in"),
  );
  document.body.replaceChildren(h("main", {}, form));
  window.onhashchange = (): unknown => addressed().has("sign-in") && location.reload();
  token.focus();
}

function showDeck(me: SignedIn): void {
  const [status, banner] = [h("span", { role: "status" }), h("div", { role: "alert" })];
  const main = h("main", { tabindex: -1 });
  const user = h("span", { class: "user muted" }, me.name === me.role ? me.name : `${me.name} · ${me.role}`);
  const leave = h("button", { class: "quiet", onclick: signOut }, "Sign out");
  const header = h("header", {}, brand(), h("span", { class: "site muted" }, me.site), status, user, leave);
  document.body.replaceChildren(header, banner, main);
  let screen: Screen | undefined;
  let heardMs = Date.now();
  let isLost = false;

  async function route(): Promise<void> {
    const given = addressed();
    if (given.has("sign-in")) return location.reload();
    const [world, entity] = [given.get("world"), given.get("entity")];
    // The overview does not wait for the plots' code.
    const EntityScreen = world && entity && (await import("./entity.ts")).EntityScreen;
    const isFirst = !screen;
    screen?.close?.();
    screen = EntityScreen
      ? new EntityScreen(me, { world, entity }, Number(given.get("at")) || undefined)
      : fleetScreen(me);
    document.title = `${screen.title} · ${me.site} · Orix Deck`;
    main.replaceChildren(screen.element);
    if (!isFirst) main.focus({ preventScroll: true });
    scrollTo(0, 0);
    screen.refresh();
  }
  function show(tone: "ok" | "warn", state: string, warning?: string): void {
    render(status, chip(tone, state));
    render(banner, warning && h("p", { class: "banner" }, warning));
    main.classList.toggle("outdated", isLost);
  }
  function onBeat({ changed, problem: cause, nowMs }: Beat): void {
    if (!document.hidden) screen?.refresh(isLost ? undefined : changed);
    [heardMs, isLost] = [nowMs, false];
    show(cause ? "warn" : "ok", cause ? "Stalled" : "Live", cause && `No readings are coming in: ${cause}.`);
  }
  function onLost(): void {
    isLost = true;
    show("warn", "Offline", `The server does not answer. What you see is from ${when(heardMs)}. Trying again…`);
  }
  window.onhashchange = route;
  document.onvisibilitychange = (): void => screen?.refresh();
  void route();
  void watch(onBeat, onLost);
}

async function start(): Promise<void> {
  const code = addressed().get("sign-in");
  if (code) {
    history.replaceState(null, "", location.pathname);
    const error = await signIn(code).catch((refusal) => refusal);
    if (error && !hasSession()) return showSignIn(error);
  }
  if (!hasSession()) return showSignIn();
  await get<SignedIn>("session").then(showDeck, (error) => {
    document.body.replaceChildren(h("main", {}, problem(error)));
    setTimeout(start, RECONNECT_MS);
  });
}

await start();
