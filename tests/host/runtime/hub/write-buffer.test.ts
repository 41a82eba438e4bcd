import { expect, test } from "vitest";
import { emptyCommit } from "../../../../host/runtime/commit.ts";
import { WriteBuffer } from "../../../../host/runtime/hub/write-buffer.ts";

/** A batch whose commits end only when the test says. */
function slowBatch() {
  const commits = [];
  const commit = ({ items }) => new Promise((resolve, reject) => commits.push({ items, resolve, reject }));
  const batch = new WriteBuffer({ commit });
  return { batch, commits, add: (sender) => batch.add({ ...emptyCommit(), items: [sender] }, sender) };
}

const turn = () => new Promise(setImmediate);

test("a sender waits for a commit under way only if that has its frames", async () => {
  const { batch, commits, add } = slowBatch();
  const ready = [];
  add("a");
  void batch.flush();
  add("b");
  for (const sender of ["a", "c"]) void batch.flushFor(sender).then(() => ready.push(sender));
  await turn();
  expect([ready, batch.pendingItems]).toEqual([["c"], ["a", "b"]]);
  commits[0].resolve();
  await turn();
  expect([ready, batch.pendingItems]).toEqual([["c", "a"], ["b"]]);
});

test("nothing that follows a failed commit is committed, until a reset", async () => {
  const { batch, commits, add } = slowBatch();
  const flushes = ["first", "second"].map((sender) => {
    add(sender);
    return batch.flush();
  });
  await turn();
  commits[0].reject(new Error("lost"));
  expect(await Promise.allSettled(flushes)).toMatchObject([{ status: "rejected" }, { status: "rejected" }]);
  batch.reset();
  add("third");
  void batch.flush();
  await turn();
  expect(commits.map(({ items }) => items)).toEqual([["first"], ["third"]]);
});
