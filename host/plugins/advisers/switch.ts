// Lists and switches a running server's advisers, for the API and the command line. The server may have none.

import { suggest } from "../../axion/syntax/place.ts";
import { UsageError } from "../../base/errors.ts";
import type { AdviserStatus } from "./answers.ts";
import type { AdvisersPlugin } from "./plugin.ts";

export function unknownAdviser(name: string, names: string[]): UsageError {
  return new UsageError(`There is no adviser "${name}". ${suggest(name, names, 'Add it under "advisers".')}`);
}

export function listAdvisers(advisers: AdvisersPlugin | undefined): AdviserStatus[] {
  return [...(advisers?.byName.values() ?? [])].map(({ status }) => status);
}

export async function switchAdviser(
  advisers: AdvisersPlugin | undefined,
  { name, isOff, who }: { name: string; isOff: boolean; who: string },
): Promise<AdviserStatus> {
  const adviser = advisers?.byName.get(name);
  if (!adviser) throw unknownAdviser(name, [...(advisers?.byName.keys() ?? [])]);
  await adviser.switch(isOff, who);
  return adviser.status;
}
