import { expect, test } from "vitest";
import { Malformed } from "../../../host/base/cbor-reader.ts";
import { JobQueue } from "../../../host/plugins/job-queue.ts";

test("a failed job becomes a notice and the next still runs, until the queue stops", async () => {
  const notices = [];
  const jobs = new JobQueue((notice) => notices.push(notice), "test");
  const results = await Promise.all([
    jobs.add("a", () => Promise.reject(new Malformed("junk"))),
    jobs.add("b", () => Promise.reject(new Error("no disk"))),
    jobs.add("c", () => 3),
  ]);
  expect(results).toEqual([undefined, undefined, 3]);
  expect(notices).toEqual([
    { kind: "refusal", cause: "test", subject: "a", reason: "junk" },
    { kind: "failure", cause: "test", subject: "b", reason: "no disk" },
  ]);
  const dropped = jobs.add("d", () => 4);
  await jobs.stop();
  expect(await dropped).toBeUndefined();
});
