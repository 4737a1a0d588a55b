import { expect, type Page } from "@playwright/test";

import {
  field,
  follow,
  heading,
  openRequestForm,
  ORDER_BREAKING,
  ORDER_V1,
  ORDER_V2,
  press,
} from "../support/steps";
import { test } from "../support/world";

const change = (schema: string) => ({ subject: "orders-value", environment: "DEV", schema });

/** Sends what a click on the button would, twice at once and then once more. */
function sendThrice(page: Page, button: string): Promise<number[]> {
  return page.getByRole("button", { name: button }).evaluate(async (button: HTMLButtonElement) => {
    const body = new FormData(button.form ?? undefined, button);
    const send = async () => (await fetch(location.href, { method: "POST", body })).status;
    return [...(await Promise.all([send(), send()])), await send()];
  });
}

test("text in one box outlives sending another, a reload, and the end of its box", async ({
  world,
}) => {
  const shop = await world.openShop();
  await shop.publish(ORDER_V1);
  await shop.as("developer")("POST", "/requests", change(ORDER_V2));
  const owner = await shop.signIn("owner");
  await owner.goto("/requests/2");
  const [decision, onNote] = [field(owner, "Comment"), field(owner, "Comment on note")];

  await decision.fill("Half a thought");
  await owner.locator("summary", { hasText: "Comment" }).click();
  await press(owner, "Comment on this change");
  await expect(owner.locator(".reply").getByRole("alert")).toHaveText("Write a comment first.");
  await onNote.fill("Why optional?");
  await press(owner, "Comment on this change");
  await expect(owner.getByText("Your comment is added.")).toBeVisible();
  await expect(decision).toHaveValue("Half a thought");
  await expect(onNote).toHaveValue("");

  await owner.locator("summary", { hasText: "Comment" }).click();
  await onNote.fill("And a second thought");
  await owner.reload();
  await expect(onNote).toHaveValue("And a second thought");

  const renamed = { schema: ORDER_V2.replace("note", "remark"), revision: 1 };
  await shop.as("developer")("POST", "/requests/2/revisions", renamed);
  await press(owner, "Add comment");
  await expect(owner.getByLabel("its box is gone")).toHaveValue("And a second thought");
  await expect(decision).toHaveValue("");
  const entry = owner.getByRole("listitem").filter({ hasText: "Half a thought" });
  await expect(entry).toContainText("commented on revision 1");
});

test("a click counts once", async ({ world }) => {
  const shop = await world.openShop();
  await shop.as("developer")("POST", "/requests", change(ORDER_V1));
  const owner = await shop.signIn("owner");
  await owner.goto("/requests/1");
  await field(owner, "Comment").fill("By mouse");
  await owner.getByRole("button", { name: "Add comment" }).dblclick();
  await expect(owner.getByText("Your comment is added.")).toBeVisible();
  await field(owner, "Comment").fill("Without script");
  expect(await sendThrice(owner, "Add comment")).toEqual([200, 200, 200]);
  expect(await sendThrice(owner, "Approve")).toEqual([200, 200, 200]);
  await owner.goto("/requests/1?");
  await expect(owner.getByText(/owner (commented on|approved) revision/)).toHaveCount(3);

  await shop.call("POST", "/teams", { name: "Billing" });
  const claimant = await shop.join("claimant", "Billing");
  const claim = { team: "Billing", reason: "We write it." };
  await shop.as("claimant")("POST", "/topics/orders/claims", claim);
  await claimant.goto("/topics/orders");
  await press(claimant, "Withdraw the claim");
  await expect(claimant.getByText("The claim is withdrawn.")).toBeVisible();

  await shop.as("claimant")("POST", "/topics/orders/claims", claim);
  const colleague = await shop.signIn("developer");
  for (const page of [owner, colleague]) await page.goto("/topics/orders");
  expect(await sendThrice(owner, "Hand the topic over")).toEqual([200, 200, 200]);
  await press(colleague, "Hand the topic over");
  await expect(colleague.getByRole("alert")).toContainText("may have been decided");
  await expect(colleague.getByText("Owned by Billing")).toBeVisible();
});

test("the editor asks before it drops text, and keeps no verdict on an older one", async ({
  world,
}) => {
  const shop = await world.openShop();
  await shop.publish(ORDER_V1);
  await shop.call("PUT", "/environments/TST/policy", { allows_emergencies: true });
  const page = await shop.signIn("developer");
  await openRequestForm(page);
  const [schema, opinion] = [field(page, "Schema"), page.getByLabel("Verdict as you type")];

  await schema.fill(ORDER_V2);
  await press(page, "Load its current version");
  await press(page, "Keep my text");
  await expect(heading(page, /^Replace your text/)).toBeHidden();
  await expect(schema).toHaveValue(ORDER_V2);
  await press(page, "Load its current version");
  await press(page, "Replace my text");
  await expect(schema).toHaveValue(ORDER_V1);

  await schema.fill(ORDER_BREAKING);
  await press(page, "Validate");
  await expect(heading(page, "Schema is not compatible")).toBeVisible();
  await opinion.getByRole("button").first().click();
  await expect(schema).not.toHaveValue(ORDER_BREAKING);
  await expect(heading(page, "Schema is not compatible")).toBeHidden();

  await openRequestForm(page);
  await schema.fill(ORDER_BREAKING);
  await expect(opinion).toContainText("total");
  await follow(page, "Teams");
  await page.goBack();
  await expect(schema).toHaveValue(ORDER_BREAKING);
  await expect(opinion).toContainText("total");
});

test("a file that is too large is refused, and the typed text stays", async ({ world }) => {
  const shop = await world.openShop();
  const page = await shop.signIn("developer", undefined, { javaScriptEnabled: false });
  await openRequestForm(page);
  await field(page, "Schema").fill(ORDER_V1);
  const buffer = Buffer.from(`{"doc": "${"é ".repeat(1_000_000)}"}`);
  await field(page, "Upload a file").setInputFiles({ name: "big.avsc", mimeType: "", buffer });
  await press(page, "Submit");
  await expect(page.getByRole("alert")).toContainText("1 MiB");
  await expect(field(page, "Schema")).toHaveValue(ORDER_V1);
});
