import { expect } from "@playwright/test";

import { latestIn, register } from "../support/processes";
import {
  approve,
  checkUntil,
  field,
  fillIn,
  follow,
  heading,
  openRequestForm,
  openReview,
  ORDER_BREAKING,
  ORDER_V1,
  ORDER_V2,
  press,
  requestSchema,
} from "../support/steps";
import { test } from "../support/world";

test("a decline needs a reason, which the requester is told and the request keeps", async ({
  world,
}) => {
  const { mail, registries, signIn } = await world.openShop();
  const [developer, owner] = [await signIn("developer"), await signIn("owner")];
  await requestSchema(developer, ORDER_V1);

  await openReview(owner);
  await press(owner, "Decline");
  await expect(field(owner, "Comment")).toHaveAccessibleDescription(/Say why you decline/);
  await fillIn(owner, { Comment: "Use the shared order record." });
  await press(owner, "Decline");

  const told = await mail.received("developer", "Declined");
  expect(told.text).toContain("Use the shared order record.");
  await developer.goto(told.link);
  await expect(developer.getByText("Use the shared order record.").first()).toBeVisible();
  expect(await latestIn(registries.DEV, "orders-value")).toBeUndefined();
});

test("validation tells incompatible from invalid from unreachable, and loses no text", async ({
  world,
}) => {
  const { registries, signIn } = await world.openShop();
  await register(registries.DEV, "orders-value", ORDER_V1);
  const developer = await signIn("developer");
  await openRequestForm(developer);
  await expect(field(developer, "Schema")).toHaveValue(ORDER_V1);
  await fillIn(developer, { Remarks: "Keep me" });

  const refused = async (schema: string, title: string, detail: string) => {
    await fillIn(developer, { Schema: schema });
    await press(developer, "Submit");
    await expect(developer.getByRole("alert").getByRole("heading")).toHaveText(title);
    await expect(developer.getByRole("alert")).toContainText(detail);
    await expect(field(developer, "Schema")).toHaveValue(schema);
    await expect(field(developer, "Remarks")).toHaveValue("Keep me");
  };
  await refused(ORDER_BREAKING, "Schema is not compatible", "total: field added");
  const unable = "Unable to validate Schema Compatibility";
  await refused(
    `\n${ORDER_V2.replace('"string"', '"strng"')}`,
    unable,
    "Line 8, column 15: Unknown type strng",
  );
  await registries.DEV.stop();
  await refused(ORDER_V2, unable, "ask a superadmin");
});

test("an outage delays the push, the page says why, and it ends by itself", async ({ world }) => {
  const { registries, signIn } = await world.openShop();
  const [developer, owner] = [await signIn("developer"), await signIn("owner")];
  await requestSchema(developer, ORDER_V1);
  await registries.DEV.stop();
  await openReview(owner);
  await expect(async () => {
    await owner.reload();
    await expect(heading(owner, "The registry of DEV could not be read")).toBeVisible({
      timeout: 200,
    });
  }).toPass();
  await press(owner, "Approve");

  // No reload here: the page keeps itself up to date.
  await expect(heading(owner, "Approved, and publishing is delayed")).toBeVisible();
  await expect(owner.getByText("The registry is unreachable").first()).toBeVisible();
  await registries.DEV.start();
  await expect(heading(owner, "Published to DEV as version 1")).toBeVisible();
});

test("a refusal at the push fails with its reason, and can be retried", async ({ world }) => {
  const { mail, registries, signIn } = await world.openShop();
  const setLevel = (compatibility: string) =>
    fetch(`${registries.DEV.url}/config`, {
      method: "PUT",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify({ compatibility }),
    });
  const [developer, owner] = [await signIn("developer"), await signIn("owner")];
  await register(registries.DEV, "orders-value", ORDER_V1);
  await setLevel("NONE");
  await requestSchema(developer, ORDER_BREAKING);
  await setLevel("BACKWARD");
  await openReview(owner);
  await press(owner, "Approve");

  await developer.goto((await mail.received("developer", "Publishing failed")).link);
  await expect(developer.getByRole("alert")).toContainText("total: field added");
  await setLevel("NONE");
  await press(developer, "Retry");
  await checkUntil(developer, "Published to DEV as version 2");
});

test("changes are asked for and made, and an approval from the old page is refused", async ({
  world,
}) => {
  const { signIn } = await world.openShop();
  const [developer, owner] = [await signIn("developer"), await signIn("owner")];
  await requestSchema(developer, ORDER_V1);
  await openReview(owner);
  const oldPage = await owner.context().newPage();
  await oldPage.goto(owner.url());
  await fillIn(owner, { Comment: "Add a note." });
  await press(owner, "Ask for changes");

  await developer.goto("/my-requests?state=changes_requested");
  await follow(developer, "orders-value");
  await follow(developer, "Revise");
  await expect(developer.getByText("Add a note.")).toBeVisible();
  await fillIn(developer, { Schema: ORDER_V2 });
  await press(developer, "Submit revision");

  await press(oldPage, "Approve");
  await expect(oldPage.getByRole("alert")).toContainText("You read revision 1");
  await follow(oldPage, "See what differs");
  await expect(oldPage.locator("td.added").filter({ hasText: '"name": "note"' })).toBeVisible();
  await approve(owner, "DEV", 1);
});

test("a reviewer sees a version that bypassed the review, and the requester withdraws", async ({
  world,
}) => {
  const { registries, signIn } = await world.openShop();
  const [developer, owner] = [await signIn("developer"), await signIn("owner")];
  await requestSchema(developer, ORDER_BREAKING);
  await register(registries.DEV, "orders-value", ORDER_V1);

  await openReview(owner);
  // The first view has the registry read in the background.
  await expect(async () => {
    await owner.reload();
    await expect(heading(owner, "DEV has moved on to version 1")).toBeVisible({ timeout: 200 });
  }).toPass();
  await press(owner, "Compare with the new version");
  await expect(heading(owner, "Schema is not compatible")).toBeVisible();
  await owner.goto("/topics/orders/schemas");
  await expect(owner.getByText("Not reviewed")).toBeVisible();

  await developer.getByText("Withdraw", { exact: true }).click();
  await press(developer, "Yes, do it");
  await expect(developer.getByText("Withdrawn", { exact: true })).toBeVisible();
});

test("a change of unit is explained, discussed, mailed, and found again between versions", async ({
  world,
}) => {
  const { mail, signIn } = await world.openShop();
  const [developer, owner] = [await signIn("developer"), await signIn("owner")];
  const timed = (logicalType: string) =>
    JSON.stringify({
      type: "record",
      name: "Order",
      fields: [{ name: "at", type: { type: "long", logicalType } }],
    });
  await requestSchema(developer, timed("timestamp-millis"));
  await approve(owner, "DEV", 1);
  await requestSchema(developer, timed("timestamp-micros"));

  await openReview(owner);
  await expect(heading(owner, "1 risky change.")).toBeVisible();
  const change = owner.getByRole("listitem").filter({ hasText: "logical type changed" });
  await expect(change).toContainText("wrong by a factor of 1,000");
  await change.getByText("Comment", { exact: true }).click();
  await fillIn(owner, { "Comment on at": "Is the topic empty?" });
  await press(owner, "Comment on this change");
  await expect(change).toContainText("owner: Is the topic empty?");
  await approve(owner, "DEV", 2);
  expect((await mail.received("developer", "version 2 in DEV")).text).toContain("[risky] `at`");

  await owner.goto("/subjects/orders-value/versions/DEV/1");
  await field(owner, "Compare with").selectOption("Version 2 in DEV");
  await press(owner, "Compare");
  await expect(owner.locator("td.removed")).toContainText("timestamp-micros");
  await expect(heading(owner, "1 risky change.")).toBeVisible();
});

test("a dropped file opens in the editor", async ({ world }) => {
  const developer = await (await world.openShop()).signIn("developer");
  await openRequestForm(developer);
  const dataTransfer = await developer.evaluateHandle((text) => {
    const dropped = new DataTransfer();
    dropped.items.add(new File([text], "order.avsc"));
    return dropped;
  }, ORDER_V1);
  await developer.getByText("Or drop one here").dispatchEvent("drop", { dataTransfer });
  await expect(field(developer, "Schema")).toHaveValue(ORDER_V1);

  await fillIn(developer, { Schema: ORDER_V2 });
  await press(developer, "Validate");
  await expect(heading(developer, "Valid")).toBeVisible();
  await expect(field(developer, "Schema")).toHaveValue(ORDER_V2);
});

test("markup stays text in pages and mails", async ({ world }) => {
  const { mail, signIn } = await world.openShop();
  const markup = `</textarea></title><marquee>"&amp;'`;
  const schema = JSON.stringify({ type: "record", name: "Order", doc: markup, fields: [] });
  const developer = await signIn("developer");
  await openRequestForm(developer);
  await fillIn(developer, { Schema: schema, Remarks: markup });
  await press(developer, "Validate");
  await expect(field(developer, "Schema")).toHaveValue(schema);
  await press(developer, "Submit");
  await expect(developer.getByText(markup, { exact: true }).first()).toBeVisible();
  await expect(developer.locator("marquee")).toHaveCount(0);
  expect((await mail.received("owner", "Review requested")).html).toContain("&lt;marquee&gt;");

  const admin = await signIn("admin");
  await admin.goto("/teams");
  await fillIn(admin, { "Team name": "R&D <b>?#%" });
  await press(admin, "Add team");
  await expect(admin).toHaveTitle("R&D <b>?#% · Countersign");
});
