// What Home Assistant is told that a field measures. It refuses a device class with a unit that is not among that
// class's, and converts values by their class, so a field has one only where both are sure.

import type { Field, InputField } from "../../../axion/schema.ts";
import { canonicalUnit } from "../../../axion/units.ts";

/** The first that fits. Where a unit serves several classes, the field's name must tell. */
const CLASSES: [deviceClass: string, units: string, name?: RegExp][] = [
  ["temperature", "°C °F K", /^(?!.*(?:delta|diff|spread|rise|drop|rate|slope|offset|colou?r))/],
  ["humidity", "%", /humid|(?:^|[._])rh$/],
  ["battery", "%", /batt|(?:^|[._])soc$/],
  ["moisture", "%", /moist/],
  ["carbon_dioxide", "ppm", /co2/],
  ["pm25", "μg/m³", /pm_?2_?5/],
  ["pm10", "μg/m³", /pm_?10/],
  ["pressure", "Pa hPa kPa mbar bar psi mmHg inHg"],
  ["distance", "m mm cm km in ft yd mi"],
  ["speed", "m/s km/h mph kn ft/s mm/h in/h"],
  ["weight", "kg lb oz"],
  ["weight", "g mg", /weight|mass/],
  ["power", "W kW MW"],
  ["energy", "Wh kWh MWh MJ GJ"],
  ["voltage", "V mV"],
  ["current", "A mA"],
  ["apparent_power", "VA"],
  ["reactive_power", "var"],
  ["frequency", "Hz kHz MHz"],
  ["water", "L m³ ft³", /water/],
  ["gas", "m³ ft³", /gas/],
  ["volume_flow_rate", "L/min m³/h ft³/min"],
  ["duration", "ms s min h d"],
  ["illuminance", "lx"],
  ["signal_strength", "dBm"],
];

const BINARY_CLASSES: [deviceClass: string, name: RegExp][] = [
  ["door", /door[._]?open$/],
  ["window", /window[._]?open$/],
  ["opening", /(?:^|[._])open$/],
  ["motion", /(?:^|\.)motion$/],
  ["occupancy", /(?:^|\.)occup(?:ied|ancy)$/],
  ["moisture", /(?:^|\.)(?:water_)?leak$/],
  ["smoke", /(?:^|\.)smoke$/],
  ["tamper", /(?:^|\.)tamper(?:ed)?$/],
];

/** Home Assistant accepts only a total as the state class of these. */
const METERED = ["energy", "water", "gas"];

/** Only an input is known to be a meter's own count, and only one that cannot be negative starts again at zero. */
function totalOf(field: Field | InputField): string | undefined {
  if (field.role !== "input") return undefined;
  return Number((field as InputField).valid?.[0]) >= 0 ? "total_increasing" : "total";
}

export function numberKeys(field: Field): Record<string, string | undefined> {
  const given = field.type.kind === "duration" ? "ms" : field.unit;
  const unit = given && (canonicalUnit(given)?.replace("3", "³").replace("s2", "s²") ?? given);
  const name = field.name.toLowerCase();
  const [found] =
    CLASSES.find(([, units, pattern]) => units.split(" ").includes(unit!) && (pattern?.test(name) ?? true)) ?? [];
  return {
    unit_of_measurement: unit,
    device_class: found,
    state_class: METERED.includes(found!) ? totalOf(field) : "measurement",
  };
}

export function binaryClass({ name }: Field): string | undefined {
  return BINARY_CLASSES.find(([, pattern]) => pattern.test(name.toLowerCase()))?.[0];
}
