// An alarm's life: it is raised before it is cleared, is cleared only when its cause has gone and then soon, and is
// the same at the hub as at the gateway.

import { dueAfter, receivedOf } from "./evidence.ts";
import { RULES } from "./plant.ts";
import { clockOf } from "./timeline.ts";

const nameOf = ({ rule, entity }) => `${rule} for ${entity}`;

function checkOrder(events, where, { fail }) {
  const on = new Map();
  for (const event of events) {
    const [name, at] = [`${nameOf(event)} in ${event.log}`, `${clockOf(event.heardMs)} ${where}`];
    const raised = on.get(name);
    if (event.kind === "raised") {
      if (raised) fail(`${name} was raised at ${at}, while it was on.`);
      on.set(name, event);
      continue;
    }
    on.delete(name);
    if (!raised) fail(`${name} was cleared at ${at}, while it was off.`);
    else if (Date.parse(event.time) < Date.parse(raised.time))
      fail(`${name} was cleared ${where} with the time ${event.time}, but raised with ${raised.time}.`);
  }
}

/** Each gives the samples that end the rule's alarm. */
const ENDS = { too_warm: ({ degrees }) => degrees <= RULES.high, no_data: () => true };

function checkEnds(run, { fail }) {
  for (const alarm of run.gatewayAlarms) {
    const sensor = run.sensors.find(({ name }) => name === alarm.entity);
    if (alarm.toMs === Infinity) {
      // A sensor that is always late is never put right, and several look like a gateway that is ahead.
      const late = run.sensors.filter(({ trouble }) => trouble.kind === "late");
      const isLasting =
        alarm.rule === "sensor_clock" ? late.includes(sensor) : alarm.rule === "gateway_clock" && late.length > 1;
      if (!isLasting) fail(`${nameOf(alarm)} is still on, long after its cause has gone.`);
    } else if (ENDS[alarm.rule]) {
      const isEnd = (sample) =>
        ENDS[alarm.rule](sample) && sample.arrivalMs <= alarm.toMs && alarm.toMs <= dueAfter(run, sample.arrivalMs);
      if (!receivedOf(sensor).some(isEnd))
        fail(`${nameOf(alarm)} was cleared at ${clockOf(alarm.toMs)}, though no new reading said so.`);
    }
  }
}

function checkHub(run, { fail }) {
  const linesOf = (events) =>
    events
      .filter(({ rule }) => rule !== "overdue")
      .map((event) => `${nameOf(event)} ${event.kind} with the time ${event.time}`);
  const [sent, got] = [linesOf(run.atGateway), linesOf(run.atHub)];
  for (const line of sent) if (!got.includes(line)) fail(`The hub never had ${line}.`);
  for (const line of got) if (!sent.includes(line)) fail(`Only the hub had ${line}.`);
  for (const alarm of run.hubAlarms)
    if (alarm.rule === "overdue" && alarm.toMs === Infinity) fail("The gateway is still overdue at the hub.");
}

export function checkClearing(run, verdict) {
  checkOrder(run.atGateway, "at the gateway", verdict);
  checkOrder(run.atHub, "at the hub", verdict);
  checkEnds(run, verdict);
  checkHub(run, verdict);
}
