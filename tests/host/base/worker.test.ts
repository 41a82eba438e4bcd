import { describe, expect, onTestFinished, test } from "vitest";
import { UsageError } from "../../../host/base/errors.ts";
import { startSubprocess } from "../../../host/base/subprocess.ts";
import { startThread } from "../../../host/base/worker.ts";

describe.each([
  ["a thread", startThread],
  ["a process", startSubprocess],
])("%s", (_, launch) => {
  async function start(timeoutMs?) {
    const worker = launch("../../tests/host/base/worker-module.js");
    onTestFinished(() => worker.close());
    expect(await worker.call("add", 2n, 3n)).toBe(5n);
    worker.timeoutMs = timeoutMs ?? worker.timeoutMs;
    return worker;
  }

  test("keeps each error's kind, and fails all calls once it has died", async () => {
    const worker = await start();
    await expect(worker.call("refuse")).rejects.toStrictEqual(new UsageError("Give a number."));
    const bug = await worker.call("readField", null).catch((error) => error);
    expect([bug.constructor, bug.stack]).toEqual([TypeError, expect.stringContaining("readField")]);
    await expect(worker.call("exit")).rejects.toMatchObject({ kind: "ended", message: expect.stringMatching(/ 3\.$/) });
    await expect(worker.call("add", 1, 1)).rejects.toMatchObject({ kind: "ended" });
  });

  test("outlasts its time limit only with heartbeats, however many calls come", async () => {
    const worker = await start(1000);
    expect(await worker.call("spin", 1500, true)).toBe("done");
    const more = setInterval(() => worker.call("add", 1, 1).catch(() => {}), 50);
    const stuck = worker.call("spin", Infinity, false).finally(() => clearInterval(more));
    await expect(stuck).rejects.toMatchObject({ kind: "timeout" });
  });

  test("is not blamed for the time that its owner was busy", async () => {
    const worker = await start(20);
    await new Promise(setImmediate);
    const sum = worker.call("add", 1, 1);
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1000);
    expect(await sum).toBe(2);
  });
});
