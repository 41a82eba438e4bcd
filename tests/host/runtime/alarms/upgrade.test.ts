// A new pack with other aggregates counts them afresh, and for a moment they are too low.

import { expect, test } from "vitest";
import { packFromSource } from "../../../packs.ts";
import { siteClock, startSite, uplinks, worldPlan } from "../../../sites.ts";
import { MINUTE } from "../../../worlds.ts";

const source = (more) => `
namespace test.shop
entity Fridge { @key id: string, @input temperature: fixed }
${more}
rule many_warm on World { when count(Fridge where temperature > 8) >= 2 for 5m  alarm "Several are warm" }
rule any_warm on World { when count(Fridge where temperature > 8) >= 1  alarm "One is warm" }
`;
const before = await packFromSource(source(""));
const after = await packFromSource(source("extend World { fridges: int64 => count(Fridge) }"));

test.each([
  [0, 12, []],
  [0, 4, ["any_warm cleared", "many_warm cleared"]],
  [MINUTE, 12, []],
])("an upgrade after %i ms clears no alarm, and readings of %i then give %j", async (downMs, temperature, kinds) => {
  const clock = siteClock();
  const network = uplinks(clock);
  const hub = await startSite(clock, { network, name: "hub", bundles: [before, after] });
  const start = (pack, store) => startSite(clock, { network, upstream: {}, store, worlds: [worldPlan(pack)] });
  const news = ({ eventsOf }, from = 0) =>
    eventsOf()
      .slice(from)
      .map(({ rule, kind }) => `${rule} ${kind}`)
      .sort();
  const first = await start(before);
  for (const id of "ab") first.take(`s/${id}`, { temperature: 12 });
  await clock.pass(10 * MINUTE);
  expect(news(hub)).toEqual(["any_warm raised", "many_warm raised"]);
  await first.stop();
  await clock.pass(downMs);
  const second = await start(after, first.store);
  await clock.pass(MINUTE);
  expect([news(second), news(hub, 2)]).toEqual([[], []]);
  for (const id of "ab") second.take(`s/${id}`, { temperature });
  await clock.pass(10 * MINUTE);
  expect([news(second), news(hub, 2)]).toEqual([kinds, kinds]);
});
