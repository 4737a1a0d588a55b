import { expect } from "@playwright/test";

import {
  checkUntil,
  field,
  follow,
  heading,
  ORDER_BREAKING,
  ORDER_V1,
  ORDER_V2,
  press,
} from "../support/steps";
import { test } from "../support/world";

const change = (schema: string) => ({ subject: "orders-value", environment: "DEV", schema });

test("a promotion shows the version that is chosen, and is offered once", async ({ world }) => {
  const shop = await world.openShop();
  await shop.publish(ORDER_V1);
  await shop.publish(ORDER_V2);
  const chosen = "/subjects/orders-value/promote/TST?version=2";

  const plain = await shop.signIn("developer", undefined, { javaScriptEnabled: false });
  await plain.goto(chosen);
  await field(plain, "Version").selectOption("1");
  await press(plain, "Submit promotion");
  await expect(plain.getByRole("alert")).toContainText("Read what this version changes");
  await expect(plain.getByText('"note"')).toBeHidden();

  const page = await shop.signIn("developer");
  await page.goto(chosen);
  await expect(page.getByText('"note"')).toBeVisible();
  await field(page, "Remarks").fill("The first one only.");
  await field(page, "Version").selectOption("1");
  await expect(page.getByText('"note"')).toBeHidden();
  await expect(field(page, "Remarks")).toHaveValue("The first one only.");
  await press(page, "Submit promotion");
  await expect(page.getByText("version 1 of DEV")).toBeVisible();

  await shop.as("owner")("POST", "/requests/3/approve", { revision: 1 });
  await checkUntil(page, "Published to TST as version 1");
  await page.goto("/requests/1");
  await expect(page.getByText("In TST as version 1")).toBeVisible();
  await expect(page.getByRole("link", { name: "Promote to TST" })).toBeHidden();
});

test("force is offered only where it is allowed, and a revision says that it is forced", async ({
  world,
}) => {
  const shop = await world.openShop();
  await shop.publish(ORDER_V1);
  await shop.call("PUT", "/environments/DEV/policy", { allows_force: false });
  await shop.as("developer")("POST", "/requests", change(ORDER_V2));
  const page = await shop.signIn("developer");
  await page.goto("/requests/2/revise");
  await expect(heading(page, "Revise request #2")).toBeVisible();
  await expect(page.getByText("Force it")).toBeHidden();

  await shop.call("PUT", "/environments/DEV/policy", { allows_force: true });
  await page.reload();
  await page.getByText("Force it").click();
  await field(page, "Reason to force").fill("Nobody reads it yet.");
  await press(page, "Submit revision");
  await follow(page, "what revision 2 changed");
  await expect(heading(page, "This revision is forced")).toBeVisible();
  await expect(page.getByText("The text is the same")).toBeVisible();
});

test("a deleted version keeps its page, with all who wrote it", async ({ world }) => {
  const shop = await world.openShop();
  await shop.join("colleague", "Orders");
  const owner = shop.as("owner");
  await shop.as("developer")("POST", "/requests", change(ORDER_V1));
  await shop.as("colleague")("POST", "/requests/1/revisions", { schema: ORDER_V2, revision: 1 });
  await owner("POST", "/requests/1/approve", { revision: 2 });
  const page = await shop.signIn("developer");
  await page.goto("/requests/1");
  await checkUntil(page, "Published to DEV as version 1");
  await follow(page, "See the version");
  await follow(page, "Delete");
  await field(page, "Reason").fill("It was a trial.");
  await press(page, "Submit");
  await expect(page.getByText("Your request is submitted.")).toBeVisible();
  await owner("POST", "/requests/2/approve", { revision: 1 });
  await checkUntil(page, "Applied in DEV");
  await expect(page.getByText("Deleted", { exact: true })).toBeVisible();
  await expect(page.getByText(/published/i)).toHaveCount(0);

  await page.goto("/requests/1");
  await follow(page, "See the version");
  await expect(heading(page, "orders-value version 1")).toBeVisible();
  await expect(page.getByText("It was also written by colleague.")).toBeVisible();
});

test("owners read a long contract, decline it, and later see what a request waits for", async ({
  world,
}) => {
  const shop = await world.openShop();
  const names = ["a", "b", "c", "d", "e", "total"];
  const fields = ["id", ...names].map((name) => ({ name, type: "string" }));
  await shop.publish(JSON.stringify({ type: "record", name: "Order", fields }));
  await shop.call("POST", "/teams", { name: "Billing" });
  const reader = await shop.join("reader", "Billing");
  const link = { team: "Billing", environment: "DEV", role: "consumer" };
  await shop.as("reader")("POST", "/prefixes/future./links", link);
  await shop.as("reader")("POST", "/topics/orders/links", { ...link, contract: { fields: names } });

  const owner = await shop.signIn("owner");
  await owner.goto("/inbox");
  const item = owner.getByRole("listitem").filter({ hasText: "Link to accept" });
  await expect(item).toContainText("New");
  await item.getByRole("link").click();
  const read = owner.locator("section", { has: heading(owner, "The fields that Billing reads") });
  await expect(read.getByRole("listitem")).toHaveText(names);
  await owner.getByText("Decline", { exact: true }).click();
  await field(owner, "Reason to decline, for orders").fill("Too wide.");
  await press(owner, "Decline link");
  await expect(owner.getByText("The link is declined")).toBeVisible();
  await owner.goto("/inbox");
  await expect(item).not.toContainText("New");

  await reader.goto("/topics");
  await follow(reader, "Links");
  await expect(reader.getByRole("row")).toHaveText([/Link/, /orders.*Declined/, /future\.\*/]);

  await shop.as("owner")("POST", "/links/2/accept", {});
  await shop.as("developer")("POST", "/requests", change(ORDER_V1));
  await owner.goto("/requests/2");
  await press(owner, "Approve");
  await expect(heading(owner, "Waits for sign-off from Billing")).toBeVisible();
  await expect(owner.getByText("Approved by owner for Orders.")).toBeVisible();
  await reader.goto("/requests/2");
  await field(reader, "Reason, for Billing").fill("Not before Friday.");
  await press(reader, "Object");
  await expect(heading(reader, /after an objection from Billing$/)).toBeVisible();
});

test("the same text does not end a request for changes, and a reviewer can", async ({ world }) => {
  const shop = await world.openShop();
  await shop.as("developer")("POST", "/requests", change(ORDER_BREAKING));
  const [developer, owner] = [await shop.signIn("developer"), await shop.signIn("owner")];
  await owner.goto("/requests/1");
  await field(owner, "Comment").fill("Why a long?");
  await press(owner, "Ask for changes");
  await expect(heading(owner, "Changes were requested")).toBeVisible();

  await developer.goto("/requests/1/revise");
  await press(developer, "Submit revision");
  await expect(developer.getByRole("alert")).toContainText("the same as revision 1");
  await press(owner, "Review it as it is");
  await expect(owner.getByRole("button", { name: "Approve" })).toBeEnabled();
});
