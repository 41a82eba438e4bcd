import type { SourcePosition } from "../syntax/place.ts";
import type { SourceFile } from "../syntax/tree.ts";

export interface TextEdit {
  start: number;
  end: number;
  text: string;
}

const lineStarts = new WeakMap<SourceFile, number[]>();

export function placeAt(source: SourceFile, offset: number): SourcePosition {
  const starts = lineStarts.get(source) ?? [0, ...[...source.text.matchAll(/\n/g)].map(({ index }) => index + 1)];
  lineStarts.set(source, starts);
  const line = starts.findLastIndex((start) => start <= offset);
  return { file: source.file, line: line + 1, column: offset - starts[line] + 1 };
}

/** The edited text, and the place in the source that an offset in it came from. */
export function applyEdits(
  source: SourceFile,
  edits: TextEdit[],
): { text: string; placeOf: (offset: number) => SourcePosition } {
  const sorted = edits.toSorted((a, b) => a.start - b.start || a.end - b.end);
  let text = "";
  let copied = 0;
  for (const edit of sorted) {
    text += source.text.slice(copied, edit.start) + edit.text;
    copied = edit.end;
  }
  const placeOf = (offset: number): SourcePosition => {
    let growth = 0;
    for (const edit of sorted) {
      if (offset < edit.start + growth + edit.text.length)
        return placeAt(source, Math.min(offset - growth, edit.start));
      growth += edit.text.length - (edit.end - edit.start);
    }
    return placeAt(source, Math.min(offset - growth, source.text.length));
  };
  return { text: text + source.text.slice(copied), placeOf };
}
