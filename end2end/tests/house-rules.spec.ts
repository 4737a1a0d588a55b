import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

import { expect, type Page } from "@playwright/test";

import { register, runCommand, tryCommand } from "../support/processes";
import {
  checkUntil,
  field,
  fillIn,
  follow,
  heading,
  openRequestForm,
  openReview,
  ORDER_V1,
  ORDER_V2,
  press,
  requestSchema,
} from "../support/steps";
import { test } from "../support/world";

const order = (...fields: object[]) =>
  JSON.stringify(
    {
      type: "record",
      name: "Order",
      fields: [{ name: "id", type: "string", doc: "Its number." }, ...fields],
    },
    null,
    2,
  );
const BADLY_NAMED = order({ name: "Customer_EMAIL", type: "string", default: "" });

async function downloaded(page: Page): Promise<string[]> {
  const download = page.waitForEvent("download");
  await follow(page, "Export CSV");
  return readFileSync(await (await download).path(), "utf8")
    .trim()
    .split("\r\n");
}

test("a namespace owns later tables, observes them, and keeps other teams out", async ({
  world,
}) => {
  const { registries, call, signIn } = await world.openShop();
  const admin = await signIn("admin");
  const sync = async (button: string, subjects: number) => {
    await admin.goto("/admin/environments/DEV/sync");
    await press(admin, button);
    await expect(heading(admin, `Read ${subjects} subject`)).toBeVisible();
  };
  await register(registries.DEV, "orders-shop.Paid", ORDER_V1);
  await sync("Import", 1);
  await call("POST", "/teams", { name: "Data" });
  await follow(admin, "Rules and tags");
  await follow(admin, "Namespaces");
  await fillIn(admin, { "Names that start with": "pg.public.*" });
  await field(admin, "Mode").selectOption("Observed");
  await press(admin, "Save namespace");
  await expect(admin.getByRole("row", { name: /pg\.public\.\*\s+Data\s+Observed/ })).toBeVisible();

  for (const subject of ["pg.public.carts-value", "stray.a-value", "stray.b-value"]) {
    await register(registries.DEV, subject, ORDER_V1);
  }
  await sync("Sync now", 4);
  await admin.goto("/topics/pg.public.carts/schemas");
  await expect(admin.getByText("Owned by Data")).toBeVisible();
  await expect(admin.getByText("Observed", { exact: true })).toBeVisible();
  await follow(admin, /^Drift/);
  await admin.getByText("Acknowledge all 2 findings").click();
  await fillIn(admin, { "Why you accept them": "Left over from a load test." });
  await press(admin, "Acknowledge all");
  await expect(heading(admin, "No drift here")).toBeVisible();
  await admin.goto("/unowned");
  for (const box of await admin.getByLabel("Archive").all()) await box.check();
  await press(admin, "Archive what is ticked");
  await expect(heading(admin, "Everything has owners")).toBeVisible();

  const developer = await signIn("developer");
  await developer.goto("/add-topic");
  await fillIn(developer, { "Topic name": "pg.public.mine" });
  await press(developer, "Add topic");
  await expect(developer.getByRole("alert")).toContainText("belong to Data");
  await developer.goto("/topics/orders/schemas");
  await follow(developer, "shop.Paid");
  await expect(developer.getByText("Versions of orders-shop.Paid")).toBeVisible();
});

test("a rule shows in the editor and in check, is waived, and reaches the auditor's report", async ({
  world,
}) => {
  const { app, signIn } = await world.openShop();
  const admin = await signIn("admin");
  await admin.goto("/rules");
  await field(admin, "Rule").selectOption("Field names");
  await fillIn(admin, { Value: "[a-z" });
  await press(admin, "Save rule");
  await expect(admin.getByRole("alert")).toContainText("unclosed character class");
  await fillIn(admin, { Value: "[a-z_]+" });
  await press(admin, "Save rule");
  await field(admin, "Rule").selectOption("Topic names");
  await fillIn(admin, { Value: "[a-z.]+" });
  await press(admin, "Save rule");

  const developer = await signIn("developer");
  await developer.goto("/add-topic");
  await fillIn(developer, { "Topic name": "Whatever_NAME.tmp" });
  await press(developer, "Add topic");
  await expect(developer.getByRole("alert")).toContainText("does not match [a-z.]+");
  await openRequestForm(developer);
  await fillIn(developer, { Schema: BADLY_NAMED });
  await expect(developer.getByText("Line 11: The field name Customer_EMAIL")).toBeVisible();
  await expect(developer.getByText("looks like personal data")).toBeVisible();

  writeFileSync(join(world.folder, "order.avdl"), "record Order {\n  string id;\n  string Bad;\n}");
  const token = runCommand(world.folder, ["admin", "create-token", "developer"]);
  const place = ["--subject", "orders-value", "-e", "DEV", "--url", app.url, "--token", token];
  const checked = tryCommand(world.folder, ["check", "order.avdl", ...place]);
  expect([checked.status, checked.stdout]).toEqual([
    1,
    expect.stringMatching(/required +Line 3: The field name `Bad`/),
  ]);

  await requestSchema(developer, BADLY_NAMED);
  const owner = await signIn("owner");
  await openReview(owner);
  await expect(owner.getByRole("button", { name: "Approve" })).toBeDisabled();
  await owner.getByText("Waive this rule").click();
  await fillIn(owner, { "Reason to waive the rule: Field names": "The vendor's column." });
  await press(owner, "Waive");
  await press(owner, "Approve");
  await checkUntil(owner, "Published to DEV as version 1");

  await follow(admin, "Audit log");
  await follow(admin, "Published changes");
  await expect(
    admin.getByRole("row", { name: /owner waived.*developer\s+owner for Orders/ }),
  ).toBeVisible();
  expect((await downloaded(admin))[1]).toMatch(
    /^1,[^,]+,DEV,orders-value,[^,]+,1,developer,owner for Orders,,owner waived/,
  );
});

test("a tagged field waits for the privacy team, and can then be found", async ({ world }) => {
  const { call, signIn, join } = await world.openShop();
  await call("PUT", "/environments/DEV/policy", { approvals: 0 });
  await call("POST", "/teams", { name: "Privacy" });
  const admin = await signIn("admin");
  await admin.goto("/tags");
  await fillIn(admin, { "Tag name": "pii" });
  await field(admin, "Must be approved by").selectOption("Privacy");
  await press(admin, "Save tag");
  const officer = await join("officer", "Privacy");
  await requestSchema(
    await signIn("developer"),
    order({ name: "ssn", type: "string", "confluent:tags": ["PII"] }),
  );

  const owner = await signIn("owner");
  await openReview(owner);
  await press(owner, "Approve");
  await expect(owner.getByText("1 approval from Privacy, for fields tagged PII")).toBeVisible();
  await openReview(officer);
  await press(officer, "Approve");
  await checkUntil(officer, "Published to DEV as version 1");

  await officer.goto("/search?q=pii");
  await expect(officer.getByRole("link", { name: "ssn orders-value" })).toBeVisible();
  await officer.goto("/subjects/orders-value/versions/DEV/1");
  await follow(officer, "PII");
  expect((await downloaded(officer))[1]).toBe("PII,DEV,orders,orders-value,ssn,Orders,");
});

test("an edit to the rules or the teams that would publish a request asks first", async ({
  world,
}) => {
  const { as, call, signIn } = await world.openShop();
  for (const name of ["Privacy", "Legal"]) await call("POST", "/teams", { name });
  await call("PUT", "/tags/PII", { team: "Privacy" });
  await call("PUT", "/tags/SECRET", { team: "Legal" });
  await call("PUT", "/environments/DEV/policy", { approvals: 0 });
  const admin = await signIn("admin");
  const fields: object[] = [];
  /** Files a request that adds this field, and which `release` then lets through. */
  const waitsUntil = async (added: object, release: () => Promise<void>) => {
    fields.push({ type: "string", default: "", ...added });
    const request = { subject: "orders-value", environment: "DEV", schema: order(...fields) };
    const { id } = await as("developer")("POST", "/requests", request);
    if ("confluent:tags" in added)
      await as("owner")("POST", `/requests/${id}/approve`, { revision: 1 });
    await release();
    await expect(admin.getByText(`Request #${id} for orders-value in DEV would be`)).toBeVisible();
    const state = async () => (await call("GET", `/requests/${id}`)).state;
    expect(await state()).toBe("pending");
    await press(admin, "Yes, go ahead");
    await expect.poll(state).toBe("published");
  };

  await expect(heading(admin, "Dashboard")).toBeVisible();
  await admin.goto("/rules");
  await field(admin, "Rule").selectOption("A doc on each field");
  await press(admin, "Save rule");
  await waitsUntil({ name: "note" }, () => press(admin, "Remove"));
  await waitsUntil({ name: "ssn", "confluent:tags": ["PII"] }, async () => {
    await admin.goto("/tags");
    await fillIn(admin, { "Tag name": "PII" });
    await press(admin, "Save tag");
  });
  await waitsUntil({ name: "pin", "confluent:tags": ["SECRET"] }, async () => {
    await admin.goto("/teams/Legal");
    await admin.getByText("Rename, merge or remove").click();
    await field(admin, "Merge into").selectOption("Orders");
    await press(admin, "Merge team");
  });
});

test("the demo has a deprecated field, and a topic that is deprecated and then archived", async ({
  world,
}) => {
  const page = await world.visitor(await world.start(["demo"]));
  await page.goto("/");
  await page.getByRole("button", { name: /^Topic owner/ }).click();
  await page.goto("/topics/customers.sign-ups");
  await expect(heading(page, "This topic is deprecated")).toBeVisible();
  await page.getByText("Deprecate or archive").click();
  await page.getByText("Archive it", { exact: true }).click();
  await page.getByRole("button", { name: "Yes, do it" }).click();
  await expect(heading(page, "This topic is archived")).toBeVisible();
  await expect(page.getByRole("button", { name: "Request schema" })).toBeDisabled();

  await follow(page, "customers.registered");
  await expect(page.getByRole("row", { name: "newsletter Analytics", exact: true })).toBeVisible();
  await page.getByText("Deprecate or archive").click();
  await fillIn(page, { "Sunset date": "2999-01-01", Successor: "orders.placed" });
  await press(page, "Deprecate topic");
  await expect(
    page.getByText("It may be archived from 2999-01-01. Use orders.placed"),
  ).toBeVisible();
  await press(page, "Switch role");
  await page.getByRole("button", { name: /^Consumer/ }).click();
  await page.goto("/inbox");
  await expect(page.getByText("A field that you read is deprecated")).toBeVisible();
});

test("a team is renamed, merged and removed while a request is open", async ({ world }) => {
  const { call, signIn } = await world.openShop();
  for (const name of ["Commerce", "Spare"]) await call("POST", "/teams", { name });
  await requestSchema(await signIn("developer"), ORDER_V2);
  const admin = await signIn("admin");
  const open = async (team: string) => {
    await admin.goto(`/teams/${team}`);
    await admin.getByText("Rename, merge or remove").click();
  };
  const remove = async (team: string) => {
    await open(team);
    await admin.getByText("Remove this team").click();
    await press(admin, "Yes, do it");
  };
  await open("Orders");
  await fillIn(admin, { "Team name": "Sales" });
  await press(admin, "Rename team");
  await remove("Orders");
  await expect(admin.getByRole("alert")).toContainText(
    /Sales is still needed.*It owns the topics orders/,
  );
  await field(admin, "Merge into").selectOption("Commerce");
  await press(admin, "Merge team");
  await expect(admin.getByText("Owns 1 topic")).toBeVisible();
  await remove("Spare");
  await expect(admin.locator("tbody tr")).toHaveText([/Commerce/]);

  const owner = await signIn("owner");
  await openReview(owner);
  await press(owner, "Approve");
  await checkUntil(owner, "Published to DEV as version 1");
  await expect(owner.getByText("Approved by owner for Commerce.")).toBeVisible();
});

test("the set-up is exported without secrets, edited and applied", async ({ world }) => {
  const { app, call, registries } = await world.openShop();
  const auth = { kind: "bearer", token: "do-not-show" };
  await call("PUT", "/environments/DEV", {
    registry: { kind: "confluent", url: registries.DEV.url, auth },
  });
  const server = [
    "--url",
    app.url,
    "--token",
    runCommand(world.folder, ["admin", "create-token", "admin"]),
  ];
  const exported = runCommand(world.folder, ["export", ...server]);
  expect(exported).not.toContain("do-not-show");
  const apply = (text: string, ...flags: string[]) => {
    writeFileSync(join(world.folder, "setup.toml"), text);
    return tryCommand(world.folder, ["apply", "setup.toml", ...flags, ...server]);
  };
  expect(apply(exported).stdout).toBe("The set-up matches the file already\n");

  const rule = '[[rules]]\nkind = "field_doc"\nenforcement = "required"\n';
  const edited = `${exported.replace("rules = []", "").replace("approvals = 1", "approvals = 2")}\n${rule}`;
  const asWindowsSavesIt = `\ufeff${edited.replaceAll("\n", "\r\n")}`;
  expect(apply(asWindowsSavesIt, "--dry-run").stdout).toMatch(
    /^Nothing was changed.*2 changes\n +change +environment `DEV`: policy.approvals 1 → 2\n +add +rule/,
  );
  expect(apply(edited).stdout).toMatch(/^Made 2 changes/);
  expect(apply(edited).stdout).toBe("The set-up matches the file already\n");
  const typo = apply(edited.replace("enforcement", "enforce"));
  expect([typo.status, typo.stderr]).toEqual([
    2,
    expect.stringMatching(/line \d+[^]*unknown field `enforce`/),
  ]);
});
