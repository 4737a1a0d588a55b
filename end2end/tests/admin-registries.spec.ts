import { expect } from "@playwright/test";

import { register } from "../support/processes";
import {
  approve,
  field,
  fillIn,
  follow,
  heading,
  ORDER_V1,
  ORDER_V2,
  press,
  requestSchema,
} from "../support/steps";
import { test } from "../support/world";

test("mistakes in an environment's settings are shown at their fields, and can be taken back", async ({
  world,
}) => {
  const { app, call, signIn } = await world.openShop();
  const admin = await signIn("admin");
  await expect(heading(admin, "Dashboard")).toBeVisible();
  const remove = async (name: string) => {
    await admin.goto(`/admin/environments/${name}`);
    await admin.getByText("Remove environment").click();
    await press(admin, "Yes, do it");
  };
  await remove("TST");
  await expect(admin.getByRole("alert")).toContainText("PRD promotes from TST");

  await admin.goto("/admin/environments/PRD");
  await field(admin, "Promotes from").selectOption("DEV");
  await admin.getByLabel("only through the gateway").check();
  await admin.getByText("Certificates and extra headers").click();
  await fillIn(admin, { "Headers, as Name: value": "no header" });
  await press(admin, "Save environment");
  await expect(field(admin, "Headers, as Name: value")).toHaveAccessibleDescription(/up to 20/);
  await press(admin, "Save environment");
  await expect(admin.getByText("The environment is saved.")).toBeVisible();
  await remove("TST");
  await expect(admin.locator("tbody tr")).toHaveText([/^DEV/, /^PRD.*DEV/]);

  await follow(admin, "PRD");
  await expect(admin.getByLabel("only through the gateway")).toBeChecked();
  await follow(admin, "Policy");
  await field(admin, "Approvals needed").selectOption("3");
  await field(admin, "Approvals for a breaking change").selectOption("1");
  await press(admin, "Save policy");
  await expect(field(admin, "Approvals for a breaking change")).toHaveAccessibleDescription(
    /no fewer than any other change/,
  );

  // Countersign itself stands in for an address that does not answer like Pub/Sub.
  await call("POST", "/environments", {
    name: "CLOUD",
    registry: { kind: "pubsub", url: app.url, project: "shop" },
  });
  await admin.goto("/admin/environments/CLOUD");
  await press(admin, "Test connection");
  await expect(field(admin, "Google Cloud project")).toHaveAttribute("aria-invalid", "true");
  await expect(admin.getByRole("alert")).toBeVisible();
});

test("owners, namespaces, rules and tags are set, corrected and removed", async ({ world }) => {
  const { registries, call, signIn } = await world.openShop();
  await call("POST", "/teams", { name: "Data" });
  for (const topic of ["pay.in", "stock"]) {
    await register(registries.DEV, `${topic}-value`, ORDER_V1);
  }
  const admin = await signIn("admin");
  await expect(heading(admin, "Dashboard")).toBeVisible();
  await admin.goto("/admin/environments/DEV/sync");
  await press(admin, "Import");
  await follow(admin, "Assign owners: 2 left");
  await fillIn(admin, { "Names that start with": "bill." });
  await press(admin, "Preview");
  await expect(field(admin, "Names that start with")).toHaveAccessibleDescription(/No name starts/);

  await admin.getByText("Assign owners and links from a spreadsheet").click();
  const sheet = "topic,owner,consumers\npay.*,Orders,\nstock,Orders,Warehouse";
  await fillIn(admin, { "Or paste its cells": sheet });
  await press(admin, "Preview the sheet");
  await press(admin, "Apply");
  await expect(admin.getByRole("alert")).toContainText(/Nothing was applied.*Row 3/);
  await field(admin, "Skip rows with errors").check();
  await press(admin, "Apply");
  await expect(admin.getByText("You made 1 change and added 1 namespace.")).toBeVisible();
  await fillIn(admin, { Search: "sto" });
  await press(admin, "Filter");
  await expect(admin.locator("tbody tr")).toHaveText([/^stock/]);

  await admin.goto("/namespaces");
  await fillIn(admin, { "Names that start with": "pay.*" });
  await field(admin, "Owning team").selectOption("Data");
  await press(admin, "Save namespace");
  await expect(admin.getByRole("alert")).toContainText("already a namespace of Orders");
  await press(admin, "Save namespace");
  await expect(admin.getByRole("row", { name: /pay\.\*\s+Data/ })).toBeVisible();
  await follow(admin, "Change");
  await admin.getByText("Remove this namespace").click();
  await press(admin, "Yes, do it");
  await expect(heading(admin, "No namespaces yet")).toBeVisible();

  await follow(admin, "House rules");
  await field(admin, "Rule").selectOption("A doc on each field");
  await press(admin, "Save rule");
  await press(admin, "Remove");
  await expect(admin.getByText("The rule is removed.")).toBeVisible();
  await expect(heading(admin, "No house rules yet")).toBeVisible();

  await call("PUT", "/tags/PII", { team: "Data" });
  await follow(admin, "Tags");
  await field(admin, "Tag").selectOption("PII");
  await press(admin, "Filter");
  await expect(admin).toHaveURL(/tag=PII/);
  await fillIn(admin, { "Tag name": "PII" });
  await press(admin, "Save tag");
  await expect(admin.getByText("Only the usual reviewers approve")).toBeVisible();
  await expect(admin.getByRole("row", { name: /PII/ })).toHaveCount(0);
});

test("drift that a reviewed version has followed is marked as fixed, and found in the audit log", async ({
  world,
}) => {
  const { registries, signIn } = await world.openShop();
  const [admin, owner] = [await signIn("admin"), await signIn("owner")];
  await expect(heading(admin, "Dashboard")).toBeVisible();
  await admin.goto("/admin/environments/DEV/sync");
  await press(admin, "Import");
  await expect(heading(admin, "Read 0 subjects")).toBeVisible();
  await register(registries.DEV, "orders-value", ORDER_V1);
  await press(admin, "Sync now");
  await expect(heading(admin, "Read 1 subject")).toBeVisible();
  await requestSchema(await signIn("developer"), ORDER_V2);
  await approve(owner, "DEV", 2);

  await owner.goto("/drift");
  await follow(owner, "orders-value");
  await fillIn(owner, { Note: "Left by a load test." });
  await press(owner, "Mark as fixed");
  await expect(owner.getByText("Fixed by owner")).toBeVisible();
  await owner.goto("/drift");
  await field(owner, "State").selectOption("Fixed");
  await press(owner, "Filter");
  await expect(owner.locator("tbody tr")).toHaveText([/^orders-value/]);

  await admin.goto("/audit?from=yesterday");
  await expect(field(admin, "From (UTC)")).toHaveAccessibleDescription(/its year first/);
  await expect(admin.getByRole("link", { name: "Export CSV" })).toHaveCount(0);
  await fillIn(admin, { Search: "load test", Who: "owner" });
  await press(admin, "Filter");
  await expect(admin.locator("tbody tr")).toHaveText([/drift\.fixed.*Left by a load test/]);
  await follow(admin, "Published changes");
  await expect(admin.locator("tbody tr")).toHaveText([/orders-value version 2/]);
  await field(admin, "Environment").selectOption("PRD");
  await press(admin, "Filter");
  await expect(admin.locator("tbody tr")).toHaveCount(0);
});

test("a subject that was deleted in the registry is acknowledged once for all its versions", async ({
  world,
}) => {
  const { registries, signIn } = await world.openShop();
  for (const schema of [ORDER_V1, ORDER_V2]) await register(registries.DEV, "carts-value", schema);
  const admin = await signIn("admin");
  await expect(heading(admin, "Dashboard")).toBeVisible();
  await admin.goto("/admin/environments/DEV/sync");
  await press(admin, "Import");
  await expect(heading(admin, "Read 1 subject")).toBeVisible();
  await fetch(`${registries.DEV.url}/subjects/carts-value`, { method: "DELETE" });
  await press(admin, "Sync now");
  await expect(async () => {
    await admin.goto("/drift");
    expect(await admin.locator("tbody tr").count()).toBe(2);
  }).toPass();

  await follow(admin, "carts-value");
  await admin.getByLabel("Also 1 other finding of the same change").check();
  await press(admin, "Acknowledge");
  await admin.goto("/drift");
  await expect(heading(admin, "No drift here")).toBeVisible();
});
