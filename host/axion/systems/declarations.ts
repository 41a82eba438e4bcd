// Types for an editor, which does not know AssemblyScript: what a pack's systems can import from "orix".

import type { Pack } from "../model/pack.ts";
import { symbolsOf } from "../model/symbols.ts";
import { importName } from "./library.ts";
import { membersOf } from "./members.ts";

interface Node {
  signature?: string;
  children: Map<string, Node>;
}

function print({ signature, children }: Node, indent: string): string {
  if (children.size === 0) return signature!;
  const lines = [...children].map(([name, child]) => `${indent}  readonly ${name}: ${print(child, `${indent}  `)};\n`);
  return `${signature ? `(${signature}) & ` : ""}{\n${lines.join("")}${indent}}`;
}

export function printDeclarations(pack: Pack): string {
  const root: Node = { children: new Map() };
  const add = (path: string, signature: string): void => {
    const node = path.split(".").reduce((parent, name) => {
      if (!parent.children.has(name)) parent.children.set(name, { children: new Map() });
      return parent.children.get(name)!;
    }, root);
    node.signature = signature;
  };
  for (const [path, { parameters, result }] of membersOf(pack, { reads: new Set(), writes: new Set() })) {
    const named = parameters?.map((parameter) => parameter.replace("entity: i32", "entity: Entity"));
    add(path, named ? `(${named.join(", ")}) => ${result}` : result);
  }
  for (const { label } of symbolsOf(pack, "query"))
    add(`${importName(label)}.add`, "(to: object, from: object, factor?: fixed) => void");
  const integers = ["i8", "u8", "i16", "u16", "i32", "u32", "i64", "u64"];
  return [
    `// What the systems of ${pack.namespace} can import. Generated.\n`,
    ...integers.flatMap((name) => [
      `type ${name} = number;`,
      `declare const ${name}: ((value: number | bool) => ${name}) & { MIN_VALUE: ${name}; MAX_VALUE: ${name} };`,
    ]),
    "type fixed = i64;",
    "type Entity = i32;",
    "type bool = boolean;\n",
    'declare module "orix" {',
    "  export type fixed = i64;",
    "  export type Entity = i32;",
    ...[...root.children].map(([name, node]) => `  export const ${name}: ${print(node, "  ")};`),
    "}\n",
  ].join("\n");
}
