// What a system can import from "orix" in any pack.

/** Something that a system can call or read. Only those that it uses are generated. */
export interface LibraryMember {
  /** As they would be declared. A constant has none. */
  parameters?: string[];
  result: string;
  /** Its lines; for a constant, its value. */
  body: () => string[];
  /** Its lines in a sweep, where its entity is at `row` and is known to have the types and components named. */
  inRow?: (known: Set<string>) => string[];
  /** It uses gas, or changes what entities there are or what fields they have. */
  disturbs?: boolean;
  /** It gets or sets a fixed. */
  isFixed?: boolean;
}

export type Members = Map<string, LibraryMember>;

/** The name, the kernel's function, the names of its words, and its result if that is not a word. */
type Row = [name: string, target: string, parameters: string, result?: string];

// biome-ignore format: functions of one kind to a line read as a table
const FUNCTIONS: Row[] = [
  ["add", "fixed.add", "a b"], ["sub", "fixed.sub", "a b"], ["mul", "fixed.mul", "a b"], ["div", "fixed.div", "a b"],
  ["mulInt", "fixed.mulInt", "a b"], ["mulDiv", "fixed.mulDiv", "a b c"], ["modulo", "integers.modulo", "a b"],
  ["mulDivFloor", "integers.mulDivFloor", "a b c"], ["mulDivCeil", "integers.mulDivCeiling", "a b c"],
  ["abs", "fixed.abs", "x"], ["min", "fixed.min", "a b"], ["max", "fixed.max", "a b"], ["clamp", "rounding.clamp", "x low high"],
  ["isAbsent", "fixed.isAbsent", "x", "bool"], ["fromInt", "fixed.fromInt", "n"],
  ["round", "rounding.toInt", "x"], ["floor", "integers.floorOf", "x"], ["ceil", "integers.ceilingOf", "x"],
  ["sqrt", "fixed.sqrt", "x"], ["exp", "exponential.exp", "x"], ["log", "exponential.log", "x"], ["pow", "exponential.pow", "x y"],
  ["sin", "trigonometry.sin", "x"], ["cos", "trigonometry.cos", "x"], ["tan", "trigonometry.tan", "x"], ["atan2", "trigonometry.atan2", "y x"],
  ["length2", "vector.length2", "x y"], ["length3", "vector.length3", "x y z"], ["cross2", "vector.cross2", "ax ay bx by"],
  ["dot2", "vector.dot2", "ax ay bx by"], ["dot3", "vector.dot3", "ax ay az bx by bz"],
  ["normalize2", "vector.normalize2", "x y", "void"], ["normalize3", "vector.normalize3", "x y z", "void"],
  ["cross3", "vector.cross3", "ax ay az bx by bz", "void"],
  ["geoDistance", "geodesy.distance", "lat1 lon1 lat2 lon2"], ["bearing", "geodesy.bearing", "lat1 lon1 lat2 lon2"],
  ["random", "random.randomRange", "low high"], ["randomInt", "random.randomInt", "low high"],
  ["randomNormal", "random.randomNormal", "mean deviation"],
  ["randomUnit2", "random.randomUnit2", "", "void"], ["randomUnit3", "random.randomUnit3", "", "void"],
  ["randomInCircle", "random.randomInCircle", "radius", "void"], ["randomInSphere", "random.randomInSphere", "radius", "void"],
  ["now", "calendar.now", ""], ["timeOfDay", "calendar.timeOfDay", ""],
];

export function constantMember(result: string, value: string): LibraryMember {
  return { result, body: () => [value] };
}

export function member(parameters: string[], result: string, ...lines: string[]): LibraryMember {
  return { parameters, result, body: () => lines };
}

export function library(): Members {
  const members: Members = new Map([
    ["ABSENT", constantMember("i64", "i64.MIN_VALUE")],
    ["ONE", constantMember("i64", "0x1_0000_0000")],
    ["NONE", constantMember("i32", "-1")],
    ["refOf", member(["entity: i32"], "i64", "return queries.refOf(entity);")],
    ["entityOf", member(["ref: i64"], "i32", "return queries.entityOf(ref);")],
    ["wake", member(["entity: i32"], "void", "if (gas.isLeft()) lifecycle.wake(queries.refOf(entity));")],
    ["chance", member(["probability: i64"], "bool", "return isTrue(chance.chance(probability));")],
  ]);
  for (const [axis, name] of [..."XYZ"].entries())
    members.set(`result${name}`, member([], "i64", `return vectors.result(${axis});`));
  for (const [name, target, words, result = "i64"] of FUNCTIONS) {
    const args = words.split(" ").filter(Boolean);
    const line =
      result === "void"
        ? `${target}(${["vectors.RESULT", 8, ...args].join(", ")});`
        : `return ${target}(${args.join(", ")});`;
    members.set(
      name,
      member(
        args.map((arg) => `${arg}: i64`),
        result,
        line,
      ),
    );
  }
  return members;
}

/** A name as a system writes it. */
export function importName(label: string): string {
  return label.replaceAll(".", "_");
}
