// The one YAML parser, for orix.yaml and for scenarios.

import {
  type Document,
  type DocumentOptions,
  LineCounter,
  type ParseOptions,
  parseAllDocuments,
  type SchemaOptions,
} from "yaml";
import { OrixError } from "./errors.ts";

export interface YamlFile {
  /** Without those that are empty. */
  documents: Document.Parsed[];
  /** Where an offset in the text is. */
  placeOf(offset: number): { file: string; line: number; column: number };
  failAt(offset: number, message: string): never;
}

/**
 * Replaces old Mac line ends, and the no-break spaces of text pasted from a web page, which YAML would take for part of
 * a key. Each character becomes one, so offsets still fit the file.
 */
function normalise(text: string): string {
  return text.replace(/\r(?!\n)/g, "\n").replace(/(?<=^|[-:,{ ])\u00a0+/gm, (gap) => " ".repeat(gap.length));
}

export function parseYamlFile(
  file: string,
  text: string,
  options: ParseOptions & DocumentOptions & SchemaOptions,
): YamlFile {
  const lineCounter = new LineCounter();
  const placeOf: YamlFile["placeOf"] = (offset) => {
    const { line, col } = lineCounter.linePos(offset);
    return { file, line, column: col };
  };
  function failAt(offset: number, message: string): never {
    const { line, column } = placeOf(offset);
    throw new OrixError(`${file}:${line}:${column}: ${message}`);
  }
  const documents = [...parseAllDocuments(normalise(text), { ...options, lineCounter, prettyErrors: false })];
  for (const { pos, message } of documents.flatMap(({ errors }) => errors))
    failAt(pos[0], `${message}. This is not valid YAML: check the indentation here, and put quotes around odd text.`);
  return {
    documents: documents.filter(({ contents }) => contents && contents.range[0] < contents.range[1]),
    placeOf,
    failAt,
  };
}
