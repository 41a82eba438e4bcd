// What the API and the command ask of a running server's advisers, of which it may have none.

import { suggest } from "../../axion/syntax/place.ts";
import { UsageError } from "../../base/errors.ts";
import type { AdviserStatus } from "./answers.ts";
import type { Advisers } from "./open.ts";

export function unknownAdviser(name: string, names: string[]): UsageError {
  return new UsageError(`There is no adviser "${name}". ${suggest(name, names, 'Add it under "advisers".')}`);
}

export function listAdvisers(advisers: Advisers | undefined): AdviserStatus[] {
  return [...(advisers?.byName.values() ?? [])].map(({ status }) => status);
}

export async function switchAdviser(
  advisers: Advisers | undefined,
  { name, isOff, who }: { name: string; isOff: boolean; who: string },
): Promise<AdviserStatus> {
  const adviser = advisers?.byName.get(name);
  if (!adviser) throw unknownAdviser(name, [...(advisers?.byName.keys() ?? [])]);
  await adviser.switch(isOff, who);
  return adviser.status;
}
