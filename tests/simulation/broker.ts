// An MQTT broker that keeps a session for one site, as Mosquitto does, and the site's connection to it.
// Messages at QoS 1 come in order on each connection, and again on the next until the acknowledgement has arrived.
// Those at QoS 0 are lost unless the site is connected. Each connection subscribes, and so gets what is retained.

import { matches } from "../../host/sync/topics.ts";

/** `queueMax`: a message that finds so many waiting is dropped. `window`: the most that may be unacknowledged. */
export function newBroker(time, { marksRepeats = true, queueMax = Infinity, window = Infinity } = {}) {
  const { random } = time;
  const queue = [];
  const retained = new Map();
  /** The times, as `{ fromMs, toMs }`, in which the site was not connected. */
  const absences = [{ fromMs: 0, toMs: Infinity }];
  /** When it dropped a message or the session, and when the site could tell. */
  const [dropsMs, dropsShownMs] = [[], []];
  let [packets, drops, blockedUntilMs] = [0, 0, 0];
  let isForgotten = false;
  let client;
  let connection;

  function remove(message) {
    if (queue.includes(message)) queue.splice(queue.indexOf(message), 1);
  }

  function deliverOne(mine) {
    const index = queue.findIndex(({ sentOn }) => sentOn !== mine);
    if (index < 0 || index >= window) return false;
    const message = queue[index];
    const { topic, payload, qos, packetId, isRetained, sentOn, onDelivery } = message;
    message.sentOn = mine;
    if (qos === 0) remove(message);
    const isDuplicate = marksRepeats && Boolean(sentOn);
    if (message.dropsBefore) {
      dropsShownMs.push(time.nowMs);
      client.tell("onDropped", message.dropsBefore);
    }
    onDelivery?.(isRetained);
    mine.intake.take({ topic, payload, packetId, qos, retained: isRetained, isDuplicate }, () => {
      if (qos === 0 || !mine.life.isAlive) return;
      time.after(mine.delayMs, () => {
        if (connection !== mine) return;
        remove(message);
        deliver();
      });
    });
    return true;
  }

  /** A few at a time, as they would come from one read of a socket. */
  function deliver() {
    const mine = connection;
    if (!mine || mine.isBusy) return;
    mine.isBusy = true;
    for (let left = 1 + random.below(8); left > 0; left--) {
      mine.isBusy = connection === mine && !mine.isHeld && deliverOne(mine);
      if (!mine.isBusy) return;
    }
    time.after(random.below(3), () => {
      mine.isBusy = false;
      deliver();
    });
  }

  function enqueue(message, isRetained) {
    if (message.qos === 0 && !connection) return;
    if (isForgotten) return message.onDrop?.();
    if (message.qos > 0 && queue.length >= queueMax) {
      drops++;
      dropsMs.push(time.nowMs);
      return message.onDrop?.();
    }
    // A dropped message has used a packet id, so the next one shows the connection how many are missing.
    queue.push({ ...message, isRetained, packetId: message.qos && ++packets, dropsBefore: message.qos && drops });
    if (message.qos > 0) drops = 0;
  }

  function publish(topic, text, { qos = 1, retain = false, onDelivery = undefined, onDrop = undefined } = {}) {
    const message = { topic, payload: Buffer.from(text), qos, onDelivery };
    if (retain) retained.set(topic, message);
    enqueue({ ...message, onDrop }, false);
    deliver();
  }

  function disconnect() {
    if (!connection) return;
    connection = undefined;
    for (const message of queue.filter(({ qos }) => qos === 0)) remove(message);
    absences.push({ fromMs: time.nowMs, toMs: Infinity });
    if (client.life.isAlive) client.tell("onLost", "the simulated connection was cut", false);
  }

  function subscribe(mine) {
    if (connection !== mine) return;
    const { filters, onReady } = mine.intake;
    const isFresh = isForgotten;
    isForgotten = false;
    if (isFresh) dropsShownMs.push(time.nowMs);
    for (const message of retained.values())
      if (filters.some((filter) => matches(filter, message.topic))) enqueue(message, true);
    mine.isUp = true;
    onReady(isFresh);
    for (const send of client.unsent.splice(0)) send();
    deliver();
  }

  function dial(mine) {
    time.after(random.below(2000) + Math.max(0, blockedUntilMs - time.nowMs), () => {
      if (!mine.life.isAlive || connection) return;
      if (time.nowMs < blockedUntilMs) {
        mine.tell("onLost", "the simulated broker cannot be reached", false);
        return dial(mine);
      }
      connection = { life: mine.life, intake: mine.intake, delayMs: random.below(300) };
      absences.at(-1).toMs = time.nowMs;
      mine.tell("onConnected");
      // The queue starts to come before the subscriptions are answered.
      time.after(connection.delayMs, subscribe.bind(undefined, connection));
      deliver();
    });
  }

  function busOf(life) {
    const observers = [];
    const mine = { life, unsent: [], tell: (what, ...args) => observers.map((each) => each[what]?.(...args)) };
    const isUp = () => connection?.life === life && connection.isUp === true;
    life.onEnd.push(disconnect);
    return {
      isOwn: false,
      get isUp() {
        return isUp();
      },
      async start(intake) {
        if (!life.isAlive) return;
        client = Object.assign(mine, { intake });
        dial(mine);
      },
      observe: (observer) => void observers.push(observer),
      hold(isHeld) {
        if (connection?.life === life) connection.isHeld = isHeld;
        time.after(0, deliver);
      },
      send: (topic, text, retain) =>
        new Promise((resolve) => {
          function send() {
            if (!isUp()) return void mine.unsent.push(send);
            life.after(connection.delayMs, () => {
              if (topic === mine.intake.markerTopic) publish(topic, text, { retain });
              resolve(undefined);
            });
          }
          send();
        }),
      publishRetained() {},
      subscribe() {},
    };
  }

  /** Ends the connection, and lets the site make no other for so long. */
  function cut(forMs = 0) {
    blockedUntilMs = Math.max(blockedUntilMs, time.nowMs + forMs);
    if (!connection) return;
    disconnect();
    dial(client);
  }

  /** As a broker with no persistence does: it forgets the session, its queue and what it retains. */
  function restart(forMs) {
    cut(forMs);
    isForgotten = true;
    drops = 0;
    dropsMs.push(time.nowMs);
    retained.clear();
    for (const message of queue.splice(0)) message.onDrop?.();
  }

  return { queue, absences, dropsMs, dropsShownMs, publish, busOf, cut, restart };
}
