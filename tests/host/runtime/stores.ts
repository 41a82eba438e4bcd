// Hubs in this process, whose stores take a device's frames as they would from the network.

import { Hub } from "../../../host/runtime/hub/hub.ts";
import { saveAcknowledged } from "../../../host/store/forwarding.ts";
import { openSqlite } from "../../../host/store/sqlite.ts";
import { tagOf, writeMessage } from "../../../host/sync/message.ts";
import { topicOf } from "../../../host/sync/topics.ts";
import { fakeClock, fakeLink } from "../../network.ts";
import { fridgePack, MINUTE, startWorld } from "../../worlds.ts";

export const fridge = await fridgePack();
export const KEY = Buffer.alloc(32, 9);

/** A base record and twelve frames of five readings. The fridge is too warm from minute 20, unless `warm` is low. */
export function hour(warm = 9) {
  const log = startWorld(fridge, { batch: 5 });
  for (let minute = 0; minute < 60; minute++) log.read(minute * MINUTE, { temperature: minute < 20 ? 4 : warm });
  return log.frames;
}

export const messageOf = (frames) =>
  writeMessage(
    frames.map(({ bytes }) => bytes),
    tagOf(KEY, frames.at(-1).head),
  );

export async function startHub() {
  const [store, link, notices] = [openSqlite(":memory:"), fakeLink(), []];
  const onNotice = (notice) => notices.push(notice);
  const hub = new Hub({ store, link, clock: fakeClock(), bundles: [fridge], keyOf: async () => KEY, onNotice });
  await hub.start();
  await hub.ready;
  async function send(name, payload) {
    link.deliver({ topic: topicOf(name, "up"), payload });
    await hub.idle();
    return link.queue.splice(0).map((answer) => answer.payload);
  }
  const log = async (name) => (await store.logs(name)).at(-1);
  return {
    ...{ store, notices, send, log },
    /** As a gateway that has also forwarded them. */
    async hold(name, frames) {
      await send(name, messageOf(frames));
      await store.commit([], [saveAcknowledged(await log(name), frames.length)]);
    },
    /** What an operator can do with the database. */
    async erase(name) {
      const ids = `(select id from logs where device = '${name}')`;
      const statements = [`frames where log in ${ids}`, `bases where log in ${ids}`, `logs where id in ${ids}`];
      await store.commit(
        [],
        statements.map((rest) => ({ sql: `delete from ${rest}`, rows: [[]] })),
      );
      hub.forgetKeys();
    },
  };
}
