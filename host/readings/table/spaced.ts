// A table whose columns are parted by spaces, written out with commas. Spaces do not show an empty cell, so a row
// is read by where its cells stand, or if it has a cell for each heading, or not at all.

import { OrixError } from "../../base/errors.ts";
import { createScratch } from "../bytes.ts";
import { best, timeRank } from "../headings.ts";
import { SAMPLE_ROWS, TITLE_LINES_MAX } from "../limits.ts";
import { cellText, nextRow, openRows, rowText, type Text } from "../rows.ts";

type Cell = RegExpExecArray;

/** Headings of several words, or of one word and its unit. */
const HEADINGS = [/\S+(?: \S+)*/g, /\S+(?: (?:[([].*?[)\]]|°\w))*/g];
/** A date with its time of day as one cell, or as two. */
const CELLS = [/\S+(?:(?<=\d[-/.]\d+) +\d\d?:\S+)?(?: [AP]M\b| ?°\w)?/gi, /\S+(?: [AP]M\b| ?°\w)?/gi];

const split = (line: string, pattern: RegExp): Cell[] => [...line.matchAll(pattern)];
const isData = (line: string): boolean => /^\s*\d/.test(line) || /\d[-/.]\d+[-/.]\d/.test(line);

function* linesOf(text: Text): Generator<string> {
  const rows = openRows(text, "\n");
  while (nextRow(rows)) {
    let indent = 0;
    while (rows.buffer[rows.starts[0] - indent - 1] === 32) indent++;
    yield " ".repeat(indent) + cellText(rows, 0);
  }
}

interface SpacedHeader {
  line: number;
  headings: Cell[];
  cells: RegExp;
  /** Cells stand under their headings, which then tells more than their count. */
  isAligned?: boolean;
}

/** The header, and the way of parting cells that gives most of the rows below it a cell for each heading. */
function findPlan(text: Text, namesField: (heading: string) => boolean): SpacedHeader | undefined {
  const lines: string[] = [];
  for (const line of linesOf(text)) if (lines.push(line) > TITLE_LINES_MAX) break;
  for (const [at, line] of lines.entries()) {
    if (isData(line) || !line.split(/\s+/).some((word) => timeRank(word) > 0 || /^#?y(?:ear|y+)$/i.test(word)))
      continue;
    const data = lines.slice(at + 1, at + 1 + SAMPLE_ROWS).filter(isData);
    const plans = HEADINGS.map((pattern) => split(line, pattern))
      .filter((headings) => headings.length > 1 && headings.some(([heading]) => namesField(heading)))
      .flatMap((headings) => CELLS.map((cells) => ({ line: at + 1, headings, cells })));
    const fitting = ({ headings, cells }: SpacedHeader): Cell[][] =>
      data.map((row) => split(row, cells)).filter(({ length }) => length === headings.length);
    const [plan] = best(plans, (each) => fitting(each).length);
    if (!plan) continue;
    const aligned = fitting(plan).filter((cells) => placed(cells, plan.headings)?.every(Boolean));
    return { ...plan, isAligned: aligned.length * 2 >= fitting(plan).length };
  }
  return undefined;
}

function placed(cells: Cell[], headings: Cell[]): string[] | undefined {
  const texts = headings.map(() => "");
  for (const { 0: text, index } of cells) {
    const above = headings.filter((each) => index < each.index + each[0].length && each.index < index + text.length);
    if (above.length !== 1) return undefined;
    const column = headings.indexOf(above[0]);
    texts[column] = `${texts[column]} ${text}`.trim();
  }
  return texts;
}

export function spacedAsTable(text: Text, namesField: (heading: string) => boolean): Text | undefined {
  const plan = findPlan(text, namesField);
  if (!plan) return undefined;
  const { headings } = plan;
  const bytes = createScratch();
  let pending = "";
  let number = 0;
  for (const line of linesOf(text)) {
    const isHeader = ++number === plan.line || line.trim() === headings[0].input.trim();
    const cells = isHeader ? headings : split(line, plan.cells);
    const fits = cells.length === headings.length && number >= plan.line;
    const isRow = number > plan.line && isData(line) && cells.length > 1;
    const counted = fits ? cells.map(([cell]) => cell) : undefined;
    const texts = isRow ? (plan.isAligned && placed(cells, headings)) || counted : (counted ?? [line]);
    if (!texts) {
      throw new OrixError(
        `${text.file}:${number}: this row has ${cells.length} cells under ${headings.length} headings, and its spaces ` +
          "do not show which is which. Write - for an empty cell, or part the columns with commas or tabs.",
      );
    }
    pending += rowText(texts);
    if (pending.length < 1 << 16) continue;
    bytes.append(pending);
    pending = "";
  }
  bytes.append(pending);
  return { ...text, bytes };
}
