import { fail } from "../syntax/place.ts";
import type { CallSyntax } from "../syntax/tree.ts";

/** Refuses a call that is not of the form `name(form)`. Optional parts of a form are in square brackets. */
export function checkForm(node: CallSyntax, form: string): void {
  const parts: string[] = form.match(/\[?\w+:?/g) ?? [];
  const positional = parts.filter((part) => !part.endsWith(":"));
  const needed = positional.filter((part) => !part.startsWith("[")).length;
  const remedy = `Write ${node.name}(${form}).`;
  if (node.args.length < needed || node.args.length > positional.length)
    fail(node.at, `This has ${node.args.length} arguments. ${remedy}`);
  if (node.where) fail(node.where.at, '"where" is for aggregates, such as count(Fridge where door.open). Remove it.');
  for (const [index, { name }] of node.options.entries()) {
    const isRepeat = node.options.findIndex((option) => option.name.text === name.text) !== index;
    if (isRepeat || !parts.includes(`[${name.text}:`)) fail(name.at, `"${name.text}:" has no place here. ${remedy}`);
  }
}
