import { expect } from "@playwright/test";

import { field, follow, heading, ORDER_V1, press } from "../support/steps";
import { test } from "../support/world";

test("a reviewer decides on twenty requests by keyboard, without going back to the list", async ({
  world,
}) => {
  test.slow();
  const shop = await world.openShop();
  const developer = shop.as("developer");
  for (let number = 10; number <= 30; number++) {
    const name = `${number === 15 ? "carts" : "sales"}.${number}`;
    await shop.call("POST", "/topics", { name, team: "Orders" });
    await developer("POST", "/requests", {
      subject: `${name}-value`,
      environment: "DEV",
      schema: ORDER_V1,
      remarks: `Step ${number} of the move.`,
      commit_url: `https://git.example/shop/commit/${number}abcdef0123`,
    });
  }

  const owner = await shop.signIn("owner");
  await follow(owner, "Approvals 21");
  const row = owner.getByRole("row", { name: "sales.10-value" });
  for (const text of ["safe", "by developer", "Step 10 of the move.", "10abcde", "just now"])
    await expect(row).toContainText(text);

  await field(owner, "Verdict").selectOption("Breaking");
  await press(owner, "Filter");
  await follow(owner, "Clear the filters");
  await field(owner, "Subject, commit or remarks").fill("sales");
  await field(owner, "Order").selectOption("Newest first");
  await press(owner, "Filter");
  await expect(owner.getByRole("row")).toHaveCount(21);

  const pressUntil = (key: string, title: string) =>
    // A key is lost if it is pressed while the page reloads after the push.
    expect(async () => {
      if (!(await heading(owner, title).isVisible())) await owner.keyboard.press(key);
      await expect(heading(owner, title)).toBeVisible({ timeout: 3000 });
    }).toPass({ timeout: 20_000 });
  for (let number = 30; number >= 10; number--) {
    if (number === 15) continue;
    await pressUntil("n", `sales.${number}-value`);
    await owner.waitForLoadState();
    await owner.keyboard.press("d");
    await expect(field(owner, "Comment")).toBeFocused();
    await owner.keyboard.press("Tab");
    await owner.keyboard.press("Enter");
    await expect(heading(owner, /^(Approved, and being|Published)/)).toBeVisible();
  }
  await pressUntil("n", "Approvals");
  await expect(owner.getByRole("row")).toHaveText([/Request/, /carts\.15-value/]);
});

test("search finds paths, remarks, teams and people, and pages through the rest", async ({
  world,
}) => {
  const shop = await world.openShop();
  const email = { type: "record", name: "Customer", fields: [{ name: "email", type: "string" }] };
  const extras = Array.from({ length: 60 }, (_, n) => ({ name: `extra_${n}`, type: "int" }));
  const fields = [{ name: "customer", type: email }, ...extras];
  await shop.publish(JSON.stringify({ type: "record", name: "Order", fields }), "For SHOP-412.");
  const page = await shop.signIn("developer");
  const search = async (text: string) => {
    await page.goto("/search");
    await field(page, "Search for").fill(text);
    await press(page, "Search");
    return page.getByRole("main").getByRole("listitem");
  };

  await expect(await search("shop-412")).toHaveText(/For SHOP-412.*#1 orders-value · Orders/);
  await expect(await search("owne")).toHaveText(/owner\s+Orders/);
  const found = await search("extra");
  await follow(page, "See all: Fields");
  await expect(found).toHaveCount(50);
  await follow(page, "Next page");
  await expect(found).toHaveCount(10);

  await expect(await search("customer.email")).toHaveText(/orders-value · Orders/);
  await follow(page, /^customer\.email/);
  await expect(page.getByRole("row", { name: "email string" })).toBeVisible();
  const usage = page.locator("section", { has: heading(page, "Use version 1 in DEV") });
  await expect(usage).toContainText(`schema.registry.url=${shop.registries.DEV.url}`);
  await expect(usage).toContainText(`${shop.app.url}/registry/DEV`);
  await expect(usage).toContainText("use.schema.id=1");
});

test("on a phone the navigation is one row with a menu, also without script", async ({ world }) => {
  const shop = await world.openShop();
  const viewport = { width: 375, height: 700 };
  const page = await shop.signIn("admin", undefined, { viewport, javaScriptEnabled: false });
  expect((await page.getByRole("banner").boundingBox())?.height).toBeLessThan(60);
  await press(page, "Menu");
  const targets = page.getByRole("banner").locator("a, button, input");
  expect(await targets.count()).toBeGreaterThan(14);
  for (const target of await targets.all()) {
    const { width = 0, height = 0 } = (await target.boundingBox()) ?? {};
    expect(Math.min(width, height), await target.innerText()).toBeGreaterThanOrEqual(44);
  }
  await follow(page, "Teams");
  await expect(heading(page, "Teams")).toBeVisible();
});
