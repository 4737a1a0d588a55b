import { expect } from "@playwright/test";

import { follow, heading, press } from "../support/steps";
import { test } from "../support/world";

test("the demo opens on a request that breaks one consumer and not another", async ({ world }) => {
  const page = await world.visitor(await world.start(["demo"]));
  await page.goto("/");
  await page.getByRole("button", { name: /^Topic owner/ }).click();
  await follow(page, /^Approvals\s*6$/);
  await expect(page.getByText("2 days ago")).toBeVisible();
  await follow(page, "orders.placed-value");
  await expect(heading(page, "It breaks Analytics.")).toBeVisible();
  await expect(page.locator(".impact > li")).toContainText([
    /Breaks\s*Analytics/,
    /Unknown/,
    /Unknown/,
    /Safe\s*Payments/,
  ]);
  await press(page, "Approve");
  await expect(heading(page, "Waits for sign-off from Analytics")).toBeVisible();
  await press(page, "Switch role");
  await page.getByRole("button", { name: /^Consumer/ }).click();
  await follow(page, "orders.placed-value");
  await press(page, "Sign off");
  await expect(heading(page, "Published to DEV as version 4")).toBeVisible();

  await page.goto("/topics/inventory.stock-levels/schemas");
  await expect(page.getByRole("region", { name: "DEV" }).getByText("Imported")).toHaveCount(2);

  await press(page, "Switch role");
  await page.getByRole("button", { name: /^Superadmin/ }).click();
  await page.goto("/admin/mail");
  await expect(heading(page, "No SMTP server is set")).toBeVisible();
  await expect(
    page.getByRole("link", { name: "Published: orders.placed-value version 4 in DEV" }).first(),
  ).toBeVisible();
});

test("the demo has a change set to approve, and one to promote", async ({ world }) => {
  const page = await world.visitor(await world.start(["demo"]));
  await page.goto("/");
  await page.getByRole("button", { name: /^Topic owner/ }).click();
  await follow(page, "Add the delivery events");
  await expect(page.getByRole("link", { name: "Promote to TST" })).toBeVisible();
  await page.goto("/approvals");
  await follow(page, "Deliver to parcel lockers");
  await press(page, "Approve 2 of 3 subjects");
  await expect(heading(page, /^Published to DEV$/)).toBeVisible();
});
