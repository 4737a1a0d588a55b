import { mkdirSync, mkdtempSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

import { expect, type Page } from "@playwright/test";

import {
  checkUntil,
  field,
  fillIn,
  follow,
  heading,
  ORDER_V1,
  press,
  requestSchema,
} from "../support/steps";
import { PASSWORD, test, type World } from "../support/world";

const MANIFEST = `team = "Orders"
[subjects]
"orders-value" = "orders.proto"
"refunds-value" = "refunds.proto"
`;

const money = (more = "string currency = 2;") =>
  `syntax = "proto3";\npackage shop;\nmessage Money {\n  int64 cents = 1;\n  ${more}\n}\n`;
const event = (name: string, more = "") =>
  `syntax = "proto3";\npackage shop;\nimport "common/money.proto";\n` +
  `message ${name} {\n  string id = 1;\n  Money amount = 2;\n  ${more}\n}\n`;

const FILES = {
  "countersign.toml": MANIFEST,
  "common/money.proto": money(),
  "orders.proto": event("Order"),
  "refunds.proto": event("Refund"),
};

/** Orders owns `orders` and the shared type, and Payments owns `refunds`. */
async function twoTeams(world: World) {
  const shop = await world.openShop();
  await shop.call("POST", "/teams", { name: "Payments" });
  const payer = await shop.join("payments-lead", "Payments");
  await shop.call("POST", "/topics", { name: "refunds", team: "Payments" });
  const [developer, owner] = [await shop.signIn("developer"), await shop.signIn("owner")];

  const check = async (page: Page, files: Record<string, string>) => {
    const folder = mkdtempSync(join(world.folder, "schemas-"));
    for (const [path, text] of Object.entries(files)) {
      mkdirSync(dirname(join(folder, path)), { recursive: true });
      writeFileSync(join(folder, path), text);
    }
    await field(page, "Upload a folder").setInputFiles(folder);
    await press(page, "Check");
  };
  const submit = async (title: string, files: Record<string, string> = FILES) => {
    await developer.goto("/my-requests");
    await follow(developer, "New change set");
    await check(developer, files);
    await fillIn(developer, { Title: title });
    await press(developer, "Submit change set");
    await expect(developer.getByText("Your change set is submitted.")).toBeVisible();
  };
  const approveAll = async (title: string) => {
    for (const reviewer of [payer, owner]) {
      await open(reviewer, title);
      await reviewer.getByRole("button", { name: /^Approve/ }).click();
      await expect(reviewer.getByText("Your approval is recorded.")).toBeVisible();
    }
  };
  return { ...shop, developer, owner, payer, check, submit, approveAll };
}

async function open(page: Page, title: string): Promise<void> {
  await page.goto("/approvals");
  await follow(page, title);
}

const section = (page: Page, subject: string) =>
  page.locator(".subject").filter({ has: page.getByRole("heading", { name: subject }) });

async function confirm(within: Page | ReturnType<typeof section>, label: string): Promise<void> {
  await within.getByText(label, { exact: true }).click();
  await within.getByRole("button", { name: "Yes, do it" }).click();
}

test("a folder gets one approval from each team, and is promoted whole", async ({ world }) => {
  const { developer, owner, payer, submit, approveAll } = await twoTeams(world);
  await submit("Add money");
  await expect(heading(developer, "The changes to all 3 subjects are safe.")).toBeVisible();
  await expect(developer.getByRole("button", { name: "Approve" })).toBeDisabled();
  await expect(section(developer, "orders-value")).toContainText(
    "common/money.proto as the change set proposes it",
  );

  await owner.goto("/approvals");
  await expect(owner.locator("tbody tr")).toHaveText([/Add money.*all 3 subjects are safe/]);
  await expect(owner.getByRole("link", { name: /^Approvals\s*1$/ })).toBeVisible();
  await follow(owner, "Add money");
  await press(owner, "Approve 2 of 3 subjects");
  await expect(owner.locator(".needs > li")).toContainText([
    /Missing\s*1 approval from Payments/,
    /Met\s*1 approval from Orders/,
  ]);
  await open(payer, "Add money");
  await press(payer, "Approve 1 of 3 subjects");
  await expect(heading(payer, /^Published to DEV$/)).toBeVisible();
  await expect(section(payer, "orders-value")).toContainText("common/money.proto version 1");

  await checkUntil(developer, "Published to DEV");
  await follow(developer, "Promote to TST");
  await expect(developer.getByText("3 subjects would go to TST as one change set.")).toBeVisible();
  await press(developer, "Submit promotion");
  await expect(
    developer.getByText("Approved by owner for Orders, payments-lead for Payments in"),
  ).toBeVisible();
  await approveAll("Add money");
  await checkUntil(developer, "Published to TST");
  await payer.reload();
  await expect(payer.getByRole("link", { name: "Promote to PRD" })).toBeVisible();
  await follow(payer, "#1");
  await expect(payer.getByRole("link", { name: /is published in TST$/ })).toBeVisible();
});

test("without script, a drafted manifest is corrected and nothing typed is lost", async ({
  world,
}) => {
  const { app } = await world.openShop();
  const page = await world.visitor(app, { javaScriptEnabled: false });
  await page.goto("/change-sets/new");
  await fillIn(page, { "User name": "developer", Password: PASSWORD });
  await press(page, "Sign in");
  await press(page, "Check");
  await expect(page.locator("#files-note")).toContainText("Choose files that end in");

  const upload = (cart: string) =>
    field(page, "Or several files").setInputFiles([
      { name: "orders.avsc", mimeType: "text/plain", buffer: Buffer.from(ORDER_V1) },
      { name: "cart.proto", mimeType: "text/plain", buffer: Buffer.from(cart) },
    ]);
  await upload('syntax = "proto3";\nimport "missing.proto";\nmessage Cart {}');
  await press(page, "Check");
  await expect(page.locator("#files-note")).toContainText(/cart.proto.*missing.proto/);
  await fillIn(page, { Remarks: "For the <b>new</b> checkout." });
  await upload('syntax = "proto3";\nmessage Cart {\n  string id = 1;\n}');
  await press(page, "Submit change set");
  await expect(section(page, "cart-value")).toContainText("Submitting adds it, for Orders.");

  const manifest = field(page, "Manifest (countersign.toml)");
  const draft = await manifest.inputValue();
  await manifest.fill(`${draft}not toml`);
  await press(page, "Submit change set");
  await expect(page.locator("#manifest-note").getByRole("alert")).toBeVisible();
  await expect(manifest).toHaveValue(`${draft}not toml`);
  await manifest.fill(draft.replace("cart-value", "carts.filled-value"));
  await press(page, "Submit change set");
  await expect(heading(page, /^Changes to .*carts.filled-value/)).toBeVisible();
  await expect(page.getByText("For the <b>new</b> checkout.").first()).toBeVisible();
});

test("an upload that answers one team keeps the approval of the other", async ({ world }) => {
  const { developer, owner, payer, check, submit } = await twoTeams(world);
  await submit("Add money");
  await open(owner, "Add money");
  await press(owner, "Approve 2 of 3 subjects");
  await open(payer, "Add money");
  await press(payer, "Ask for changes");
  await expect(payer.locator("#comment-note")).toContainText("Say what should change.");
  await fillIn(payer, { Comment: "A refund needs its reason." });
  await press(payer, "Ask for changes");

  await checkUntil(developer, "Changes were requested");
  await follow(developer, "Upload again");
  await check(developer, { ...FILES, "refunds.proto": event("Refund", "string reason = 3;") });
  await press(developer, "Submit change set");
  await expect(developer.getByText("submitted a revision of refunds-value")).toBeVisible();
  await developer.getByText("Rename the change set").click();
  await fillIn(developer, { Title: "Add money and reasons" });
  await press(developer, "Rename");

  await open(payer, "Add money and reasons");
  await developer.goto(`${developer.url()}/revise`);
  await check(developer, { ...FILES, "refunds.proto": event("Refund", "string why = 3;") });
  await press(developer, "Submit change set");
  await expect(developer.getByText("Your revision is submitted.")).toBeVisible();
  await press(payer, "Approve 1 of 3 subjects");
  await expect(heading(payer, "It has changed since you read it")).toBeVisible();
  await press(payer, "Approve 1 of 3 subjects");
  await checkUntil(payer, "Published to DEV");
});

test("a shared type names its topics, and a consumer signs off on the set's page", async ({
  world,
}) => {
  const shop = await twoTeams(world);
  const { developer, owner, submit, approveAll } = shop;
  await submit("Add money");
  await approveAll("Add money");
  await checkUntil(developer, "Published to DEV");
  await shop.call("POST", "/teams", { name: "Analytics" });
  const consumer = await shop.join("consumer", "Analytics");
  await consumer.goto("/topics/orders/links");
  await press(consumer, "Link team");
  await consumer.getByRole("checkbox", { name: /^currency/ }).check();
  await press(consumer, "Save fields");
  await owner.goto("/");
  await follow(owner, "Accept Analytics as a consumer of orders");
  await press(owner, "Accept link");

  await submit("Drop the currency", { ...FILES, "common/money.proto": money("reserved 2;") });
  await expect(section(developer, "common/money.proto")).toContainText(
    /Used by.*The topic orders.*The topic refunds/,
  );
  await approveAll("Drop the currency");
  await expect(heading(owner, "Waits for sign-off from Analytics")).toBeVisible();
  await open(consumer, "Drop the currency");
  await section(consumer, "orders-value").getByRole("button", { name: "Sign off" }).click();
  await checkUntil(consumer, "Published to DEV");

  await developer.goto("/subjects/orders-value/promote/TST?version=1");
  await expect(heading(developer, "Its change set is promoted with it")).toBeVisible();
  await field(developer, "Promote this subject without its change set").check();
  await press(developer, "Submit promotion");
  await follow(developer, "Promote common/money.proto version 1 first");
  await field(developer, "Promote this subject without its change set").check();
  await press(developer, "Submit promotion");
  await expect(heading(developer, /^common\/money.proto #/)).toBeVisible();
  await expect(heading(developer, "Part of a change set")).toBeHidden();
});

test("a push that fails says what landed, and a retry goes on from there", async ({ world }) => {
  const { registries, developer, owner, payer, submit } = await twoTeams(world);
  await submit("Add money");
  await open(payer, "Add money");
  await press(payer, "Approve 1 of 3 subjects");
  await open(owner, "Add money");
  const setMode = async (mode: string) => {
    const reply = await fetch(`${registries.DEV.url}/mode/refunds-value`, {
      method: "PUT",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify({ mode }),
    });
    expect(reply.ok).toBe(true);
  };
  await setMode("READONLY");
  await press(owner, "Approve 2 of 3 subjects");
  await checkUntil(developer, "Publishing failed");
  await expect(developer.getByRole("alert")).toContainText(
    "The push of refunds-value failed, and a retry goes on from there.",
  );
  await setMode("READWRITE");
  await press(developer, "Retry");
  await expect(heading(developer, /^Published to DEV$/)).toBeVisible();
});

test("two requests are joined, one is removed, and declining closes the set", async ({ world }) => {
  const { developer, payer } = await twoTeams(world);
  await requestSchema(developer, ORDER_V1);
  await developer.goto("/change-sets/1");
  await expect(developer).toHaveURL("/requests/1");
  for (const subject of ["refunds-value", "refunds-key"]) {
    await developer.goto(`/subjects/${subject}/request`);
    await fillIn(developer, { Schema: ORDER_V1 });
    await press(developer, "Submit");
    await developer.getByText("Add to a change set").click();
    await press(developer, "Add to the change set");
    await expect(heading(developer, "Part of a change set")).toBeVisible();
  }
  await developer.goto("/requests/3");
  await expect(developer).toHaveURL("/change-sets/3");
  await confirm(section(developer, "refunds-key"), "Remove from the set");
  await expect(developer.getByText("removed refunds-key from the change set")).toBeVisible();
  await expect(section(developer, "refunds-key")).toBeHidden();

  await payer.goto("/requests/2");
  await expect(payer.getByText("Declining closes the whole of change set #3.")).toBeVisible();
  await fillIn(payer, { Comment: "A refund is not an order." });
  await press(payer, "Decline");
  await checkUntil(developer, "Declined");
  await expect(developer.getByRole("row", { name: /^orders-value/ })).toContainText("Declined");
});

test("an author cannot remove what others import, and withdraws the set", async ({ world }) => {
  const { developer, owner, submit } = await twoTeams(world);
  await submit("Add money");
  await confirm(section(developer, "common/money.proto"), "Remove from the set");
  await expect(developer.getByRole("alert")).toContainText("Change or remove the two together.");
  await confirm(developer, "Withdraw");
  await expect(developer.getByText("You withdrew the change set.")).toBeVisible();
  await owner.goto("/approvals");
  await expect(heading(owner, "Nothing waits for you")).toBeVisible();
});

test("a long set folds its safe subjects, and the table leads into each", async ({ world }) => {
  const { developer, submit } = await twoTeams(world);
  const topics = Array.from({ length: 12 }, (_, n) => [`t${n}.proto`, event(`Event${n}`)] as const);
  await submit("Onboard", { "common/money.proto": money(), ...Object.fromEntries(topics) });
  const text = section(developer, "t7-value").getByText("message Event7");
  await expect(heading(developer, "The changes to all 13 subjects are safe.")).toBeVisible();
  await expect(text).toBeHidden();
  await follow(developer, "t7-value");
  await expect(text).toBeVisible();
  await follow(developer, "common/money.proto");
  await expect(section(developer, "common/money.proto").getByText("message Money")).toBeVisible();
});

test("only a superadmin can make one token for several teams", async ({ world }) => {
  const { owner, signIn } = await twoTeams(world);
  await owner.goto("/teams/Orders/tokens");
  await expect(heading(owner, "Make a token")).toBeVisible();
  await expect(owner.getByText("Use it for other teams too")).toBeHidden();

  const admin = await signIn("admin");
  await admin.goto("/teams/Orders/tokens");
  await fillIn(admin, { "What it is for": "monorepo" });
  await admin.getByText("Use it for other teams too").click();
  await field(admin, "Payments").check();
  await press(admin, "Make token");
  await expect(heading(admin, /^Copy the token now/)).toBeVisible();
  await admin.goto("/teams/Payments/tokens");
  await expect(admin.getByRole("row", { name: /^monorepo/ })).toContainText("for Orders, Payments");
});
