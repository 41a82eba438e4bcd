import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { readFact, saveFact } from "../../../host/store/facts.ts";
import { NEXT_FORMAT, opened, testStore } from "./suite.ts";

const folder = mkdtempSync(join(tmpdir(), "orix-"));
let stores = 0;

afterAll(() => rmSync(folder, { recursive: true }));

testStore(() => ({ path: join(folder, `${stores++}.sqlite`) }));

test("while an older server runs, a command reads its store, and is told why it cannot write", async () => {
  const location = { path: join(folder, "served.sqlite") };
  const server = await opened(location);
  const command = await opened(location, { migrations: NEXT_FORMAT });
  await server.commit([], [saveFact("f", 1)]);
  expect([await readFact(command, "f"), await command.query("select name from names")]).toEqual([1, [{ name: "f" }]]);
  await expect(command.commit([], [saveFact("f", 2)])).rejects.toThrow("an older orix is using it");
});
