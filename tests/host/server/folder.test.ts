import { mkdirSync, rmdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { readContact, writeContact } from "../../../host/server/folder.ts";
import { siteClock } from "../../sites.ts";
import { scratchFolder } from "../../worlds.ts";

test("a contact that cannot be written is reported, leaves no stale one, and is written once there is room", async () => {
  const [folder, causes, clock] = [scratchFolder(), [], siteClock()];
  const write = (pid) =>
    writeContact(folder, { version: 1, pid, url: "", token: "" }, clock, ({ cause }) => causes.push(cause));
  write(1);
  expect([readContact(folder).pid, causes]).toEqual([1, []]);
  mkdirSync(join(folder, "server.json.part"));
  write(2);
  expect([readContact(folder), causes]).toEqual([undefined, ["contact"]]);
  await clock.pass(60_000);
  rmdirSync(join(folder, "server.json.part"));
  await clock.pass(1000);
  expect(readContact(folder).pid).toBe(2);
});
