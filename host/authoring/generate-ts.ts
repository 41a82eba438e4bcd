// TypeScript for programs that feed a pack or read its results. The author's names and texts appear only in quotes.

import type { Schema } from "../axion/schema.ts";
import { GENERATED, type JsonSchema, schemaHash, shapesOf } from "./json-schema.ts";

/** Text that cannot end its comment or start a line. */
function comment(text: string | undefined, indent: string): string {
  return text ? `${indent}/** ${text.replace(/[\p{C}\p{Zl}\p{Zp}]/gu, " ").replaceAll("*/", "* /")} */\n` : "";
}

function objectType({ properties = {}, required = [], additionalProperties }: JsonSchema, indent: string): string {
  if (additionalProperties) return `Record<string, ${typeOf(additionalProperties, indent)}>`;
  const inner = `${indent}  `;
  const members = Object.entries(properties).map(([name, shape]) => {
    const mark = required.includes(name) ? "" : "?";
    return `${comment(shape.description, inner)}${inner}${JSON.stringify(name)}${mark}: ${typeOf(shape, inner)};\n`;
  });
  return members.length > 0 ? `{\n${members.join("")}${indent}}` : "Record<string, never>";
}

function typeOf(shape: JsonSchema, indent: string): string {
  if (shape.anyOf) return [...new Set(shape.anyOf.map((each) => typeOf(each, indent)))].join(" | ");
  if (shape.enum) return shape.enum.map((name) => JSON.stringify(name)).join(" | ");
  if (shape.type === "array") return `(${typeOf(shape.items!, indent)})[]`;
  if (shape.type === "object") return objectType(shape, indent);
  return shape.type === "integer" ? "number" : shape.type!;
}

export function generateTs(schema: Schema): string {
  return [
    comment(`The pack ${schema.namespace}. ${GENERATED}`, ""),
    `export const SCHEMA_HASH = "${schemaHash(schema)}";\n`,
    ...Object.entries(shapesOf(schema)).map(
      ([name, shape]) => `${comment(shape.description, "")}export type ${name} = ${typeOf(shape, "")};\n`,
    ),
    "/** What `orix run --json` gives, besides its counts. */",
    "export type Run = { events: Event[]; state: Record<string, States[keyof States]>; globals: Globals };\n",
  ].join("\n");
}
