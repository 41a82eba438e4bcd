import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { STAGES } from "../../../host/sync/orders.ts";

test("the C glue numbers an update's stages as the host does", () => {
  const names = STAGES.map((name) => name.toUpperCase()).join(", ");
  expect(readFileSync("firmware-sim/c/orix_update.c", "utf8")).toContain(`enum { ${names} };`);
});
