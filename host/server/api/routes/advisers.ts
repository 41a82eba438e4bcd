// Advisers' budgets and kill switches. An adviser serves every world, so these need a token that has them all.

import * as z from "zod";
import { HttpError } from "../../../base/http-server.ts";
import { adviserStatus } from "../../../plugins/advisers/answers.ts";
import { listAdvisers, switchAdviser } from "../../../plugins/advisers/switch.ts";
import { type Call, type Route, route, text } from "../route.ts";

function checkReach({ grant }: Call): void {
  if (!grant.worlds.includes("*"))
    throw new HttpError(403, `An adviser serves every world, and "${grant.name}" has only some. Ask an admin.`);
}

export const ADVISER_ROUTES: Route[] = [
  route({
    method: "GET",
    path: "/advisers",
    operation: "listAdvisers",
    role: "viewer",
    takes: {},
    summary: "The advisers, with their budgets",
    gives: z.array(adviserStatus),
    answer(_, call) {
      checkReach(call);
      return listAdvisers(call.advisers);
    },
  }),
  route({
    method: "POST",
    path: "/advisers",
    operation: "switchAdviser",
    role: "operator",
    cost: 5,
    summary: "Switch an adviser off, or as an admin, on again",
    takes: { name: text("The adviser's name"), isOff: z.boolean() },
    gives: adviserStatus,
    answer(given, call) {
      checkReach(call);
      if (!given.isOff && call.grant.role !== "admin")
        throw new HttpError(403, "Only an admin can switch an adviser on.");
      return switchAdviser(call.advisers, { ...given, who: call.grant.name });
    },
  }),
];
