import { expect } from "@playwright/test";

import { field, openRequestForm } from "../support/steps";
import { test } from "../support/world";

const KEYS = 100;

test("the time that a key takes in a schema of 2,000 lines", async ({ world }) => {
  test.slow();
  const page = await (await world.openShop()).signIn("developer");
  await openRequestForm(page);
  const fields = Array.from({ length: 400 }, (_, n) => ({ name: `f${n}`, type: "int", doc: "" }));
  const buffer = Buffer.from(JSON.stringify({ type: "record", name: "Order", fields }, null, 2));
  await expect(page.locator("#backdrop.coloured")).toBeVisible();
  await field(page, "Upload a file").setInputFiles({ name: "order.avsc", mimeType: "", buffer });
  await expect(page.getByText("Valid Avro")).toBeVisible();
  await field(page, "Schema").evaluate((area: HTMLTextAreaElement) => {
    const middle = area.value.indexOf('""', area.value.length / 2) + 1;
    area.setSelectionRange(middle, middle);
    area.focus();
  });

  const browser = await page.context().newCDPSession(page);
  await browser.send("Performance.enable", { timeDomain: "threadTicks" });
  const busy = async () => {
    await page.evaluate(() => new Promise((done) => requestAnimationFrame(() => setTimeout(done))));
    const { metrics } = await browser.send("Performance.getMetrics");
    return 1000 * (metrics.find(({ name }) => name === "TaskDuration")?.value ?? NaN);
  };
  const times: number[] = [];
  for (let before = await busy(); times.length < KEYS;) {
    await page.keyboard.press("x");
    const after = await busy();
    times.push(after - before);
    before = after;
  }
  expect(await field(page, "Schema").inputValue()).toContain("x".repeat(KEYS));
  console.log(`A key takes ${times.sort((a, b) => a - b)[KEYS / 2]?.toFixed(1)} ms (median)`);
});
