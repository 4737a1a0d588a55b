import { expect, type Locator, type Page } from "@playwright/test";

const id = { name: "id", type: "string" };
const order = (...fields: object[]) =>
  JSON.stringify({ type: "record", name: "Order", fields }, null, 2);

export const ORDER_V1 = order(id);
export const ORDER_V2 = order(id, { name: "note", type: ["null", "string"], default: null });
export const ORDER_BREAKING = order(id, { name: "total", type: "long" });

export function press(page: Page, name: string): Promise<void> {
  return page.getByRole("button", { name, exact: true }).click();
}

export function follow(page: Page | Locator, name: string | RegExp): Promise<void> {
  return page.getByRole("link", { name, exact: true }).first().click();
}

export function heading(page: Page, name: string | RegExp): Locator {
  return page.getByRole("heading", { name });
}

export function field(page: Page, label: string): Locator {
  return page.getByLabel(label, { exact: true });
}

export async function fillIn(page: Page, values: Record<string, string>): Promise<void> {
  for (const [label, value] of Object.entries(values)) await field(page, label).fill(value);
}

export async function openRequestForm(page: Page): Promise<void> {
  await page.goto("/topics/orders/schemas");
  await follow(page, "Request schema");
}

export async function requestSchema(page: Page, schema: string, remarks = ""): Promise<void> {
  await openRequestForm(page);
  await fillIn(page, { Schema: schema, Remarks: remarks });
  await press(page, "Submit");
  await expect(page.getByText("Your request is submitted.")).toBeVisible();
}

export async function openReview(page: Page, subject = "orders-value"): Promise<void> {
  await page.goto("/approvals");
  await follow(page, subject);
}

/** Reloads until the page says so, as someone without JavaScript would. */
export async function checkUntil(page: Page, title: string): Promise<void> {
  await expect(async () => {
    // It never ends if the page reloads itself at the same moment.
    await page.goto(page.url(), { timeout: 4000 });
    expect(await heading(page, title).isVisible(), title).toBe(true);
  }).toPass({ timeout: 30_000 });
}

export async function approve(page: Page, environment: string, version: number): Promise<void> {
  await openReview(page);
  await press(page, "Approve");
  await checkUntil(page, `Published to ${environment} as version ${version}`);
}

export async function promote(page: Page, from: string, to: string): Promise<void> {
  await page.goto("/topics/orders/schemas");
  await follow(page.getByRole("region", { name: from }), `Promote to ${to}`);
  await press(page, "Submit promotion");
  await expect(page.getByText("Your promotion is submitted.")).toBeVisible();
}
