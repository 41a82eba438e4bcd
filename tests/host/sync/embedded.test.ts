import { once } from "node:events";
import { afterEach, expect, onTestFinished, test } from "vitest";
import { EmbeddedBus } from "../../../host/sync/embedded.ts";
import { connectMqtt } from "../../../host/sync/mqtt.ts";
import { client, stopAll, until } from "../../servers.ts";

afterEach(stopAll);

async function start() {
  const refusals = [];
  const bus = new EmbeddedBus({
    host: "127.0.0.1",
    port: 0,
    signIn: () => ({ user: "", mayPublish: () => true, mayRead: () => true }),
    onRefusal: (cause, subject, reason) => refusals.push({ cause, subject, reason }),
  });
  await bus.start({ filters: [], formerFilters: [], take() {}, onReady() {} });
  onTestFinished(() => bus.close());
  return { bus, refusals };
}

const texts = ({ heard }) => heard.map(({ text }) => text);
const MEGABYTE = "x".repeat(2 ** 20);

test.each([true, false])(
  "a subscriber with clean: %s gets retained and other messages once, in order",
  async (clean) => {
    const { bus } = await start();
    const subscriber = await client(bus.url, { listen: ["orix/#", "orix/+/alarm"], clean, clientId: "s" });
    const sent = Array.from({ length: 300 }, (_, i) => `${i}`);
    for (const [i, text] of sent.entries()) {
      if (i % 3 === 2) bus.publish("orix/s/plain", Buffer.from(text));
      else void bus.send(i % 3 ? "orix/s/senml" : "orix/s/alarm", text, i % 3 === 0);
    }
    await until(() => texts(subscriber).includes("299"));
    expect(texts(subscriber)).toEqual(sent);
  },
);

test("a frozen subscriber delays nobody, and is disconnected", async () => {
  const { bus, refusals } = await start();
  const frozen = await client(bus.url, { listen: "#", clientId: "frozen" });
  frozen.stream.unpipe().pause();
  const other = await client(bus.url, { listen: "alarm" });
  for (let sent = 1; sent <= 40; sent++) {
    await bus.send("bulk", MEGABYTE, false);
    await bus.send("alarm", "raised", true);
    await until(() => other.heard.length === sent, "the alarm", 10_000);
  }
  expect(refusals).toMatchObject([{ cause: "slow-client", subject: "frozen" }]);
});

test("a session keeps what comes while its client is away, until it is too much", async () => {
  const { bus, refusals } = await start();
  async function visit(count, subscribes = false) {
    const link = (await import("mqtt")).default.connect(bus.url, {
      clean: false,
      clientId: "away",
      resubscribe: false,
    });
    const heard = [];
    link.on("message", (_, payload) => heard.push(`${payload}`));
    const [{ sessionPresent }] = await once(link, "connect");
    if (subscribes) await link.subscribeAsync("#", { qos: 1 });
    await until(() => heard.length >= count);
    await link.unsubscribeAsync("nothing");
    await link.endAsync();
    return { sessionPresent, heard };
  }
  await visit(0, true);
  for (const text of ["1", "2"]) await bus.send("a", text, false);
  expect(await visit(2)).toEqual({ sessionPresent: true, heard: ["1", "2"] });
  await bus.send("a", "3", false);
  expect(await visit(1)).toEqual({ sessionPresent: true, heard: ["3"] });
  for (let i = 0; i < 20; i++) await bus.send("a", MEGABYTE, false);
  expect(refusals).toMatchObject([{ cause: "slow-client", subject: "away" }]);
  expect(await visit(0)).toEqual({ sessionPresent: false, heard: [] });
});

test("an MQTT 5 client is turned away with the remedy in the log, and a gateway goes on with 3.1.1", async () => {
  const { bus, refusals } = await start();
  await expect(client(bus.url, { protocolVersion: 5, clientId: "ha" })).rejects.toThrow("protocol version");
  const gateway = connectMqtt(bus.url, { protocolVersion: 5, reconnectPeriod: 10 });
  onTestFinished(() => gateway.close());
  await until(() => gateway.client.connected);
  expect(refusals).toEqual([{ cause: "mqtt-5", subject: "ha", reason: expect.stringContaining("Mosquitto") }]);
});
