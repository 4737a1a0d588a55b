import { expect, type Page } from "@playwright/test";

import { IdentityProvider } from "../support/providers";
import { otherSite } from "../support/sites";
import { field, fillIn, follow, heading, press } from "../support/steps";
import { PASSWORD, test } from "../support/world";

async function setPassword(page: Page, link: string): Promise<void> {
  await page.goto(link);
  await fillIn(page, { "New password": PASSWORD });
  await press(page, "Set password and sign in");
  await expect(heading(page, "Dashboard")).toBeVisible();
}

test("without mail, a first superadmin appoints a successor and steps down", async ({ world }) => {
  const app = await world.start(["serve"]);
  const [admin, successor] = [await world.visitor(app), await world.visitor(app)];
  await admin.goto(await app.printed(/(http\S+\/setup\/\w+)\n/));
  const account = { Email: "admin@shop.example", "New password": PASSWORD };
  await fillIn(admin, { "User name": "the admin", ...account });
  await press(admin, "Create account");
  await expect(field(admin, "User name")).toHaveAccessibleDescription(/up to 64/);
  await fillIn(admin, { "User name": "admin", "New password": PASSWORD });
  await press(admin, "Create account");
  await follow(admin, "Skip this step");
  await expect(heading(admin, "Add the first team")).toBeVisible();
  await follow(admin, "Skip this step");
  await expect(admin.getByText("Give a team two members besides you.")).toBeVisible();

  await admin.goto("/namespaces");
  await follow(admin, "Add a team");
  await fillIn(admin, { "Team name": "Platform" });
  await press(admin, "Add team");
  await admin.goto("/admin/users/admin");
  await field(admin, "State").selectOption("Deactivated");
  await press(admin, "Save user");
  await expect(field(admin, "State")).toHaveAccessibleDescription(/the last superadmin/);

  await admin.goto("/admin/users");
  await fillIn(admin, { "User name": "successor", Email: "successor@shop.example" });
  await field(admin, "Access").selectOption("superadmin");
  await press(admin, "Invite");
  await follow(admin, "Add them to a team");
  await follow(admin, "Platform");
  await press(admin, "Add member");
  await expect(admin.getByText("successor is now a member of the team.")).toBeVisible();

  await admin.goto("/admin/users");
  await fillIn(admin, { Search: "succ" });
  await press(admin, "Filter");
  await expect(admin.locator("tbody tr")).toHaveText([/successor.*No password yet/]);
  await follow(admin, "successor");
  await expect(admin.getByRole("row", { name: /^Platform member$/i })).toBeVisible();
  await press(admin, "Show a password link");
  await setPassword(successor, await field(admin, "One-time link").inputValue());

  await admin.goto("/admin/users/admin");
  await field(admin, "Access").selectOption("member");
  await press(admin, "Save user");
  await expect(admin.getByText("You are no longer a superadmin.")).toBeVisible();
  await expect(heading(admin, "Dashboard")).toBeVisible();

  await successor.goto("/admin/mail");
  await field(successor, "State").selectOption("Not sent");
  await press(successor, "Filter");
  await follow(successor, "You are invited to Countersign");
  await expect(successor.getByText("No", { exact: true })).toBeVisible();
  await expect(successor.getByRole("button", { name: "Send again" })).toBeDisabled();
});

test("a user sets up their account, and a superadmin then takes their access away", async ({
  world,
}) => {
  const { app, mail, signIn } = await world.openShop();
  const [admin, developer] = [await signIn("admin"), await signIn("developer")];
  await expect(heading(developer, "Dashboard")).toBeVisible();
  await developer.goto("/account");
  await field(developer, "Reminders").selectOption("Nowhere");
  await press(developer, "Save notifications");
  await expect(developer.getByText("Your notifications are saved.")).toBeVisible();
  await expect(field(developer, "Reminders")).toHaveValue("off");
  await follow(developer, "API tokens");
  await fillIn(developer, { "What it is for": " " });
  await field(developer, "Rights").selectOption("read");
  await press(developer, "Make token");
  await expect(field(developer, "What it is for")).toHaveAccessibleDescription(/Say what/);
  await fillIn(developer, { "What it is for": "Laptop" });
  await press(developer, "Make token");
  await expect(developer.getByRole("row", { name: /Laptop.*Read-only/ })).toBeVisible();
  const headers = { Authorization: `Bearer ${await developer.getByText(/^cs_/).innerText()}` };
  const me = async () => (await fetch(`${app.url}/api/v1/me`, { headers })).status;

  await admin.goto("/admin/users/developer");
  await admin.getByText("Revoke sessions and tokens").click();
  expect(await me()).toBe(200);
  await press(admin, "Yes, do it");
  await expect(admin.getByText("sessions and tokens are revoked.")).toBeVisible();
  expect(await me()).toBe(401);
  await press(admin, "Send a password link");
  await setPassword(developer, (await mail.received("developer", "Reset your")).link);

  await field(admin, "State").selectOption("Deactivated");
  await press(admin, "Save user");
  await expect(admin.getByText("The user is saved.")).toBeVisible();
  await developer.goto("/");
  await expect(heading(developer, "Sign in")).toBeVisible();
});

test("a lead manages the team's members, fallback, mailbox and webhooks", async ({ world }) => {
  const answers = [404, 200];
  const chat = await otherSite((_, reply) => reply.writeHead(answers.shift() ?? 200).end());
  const { call, signIn } = await world.openShop();
  await call("POST", "/teams", { name: "Platform" });
  const lead = await signIn("owner");
  await expect(heading(lead, "Dashboard")).toBeVisible();
  await lead.goto("/teams/Orders");
  await press(lead, "Add member");
  await expect(field(lead, "User")).toHaveAccessibleDescription("Choose a user.");
  const developer = lead.getByRole("row", { name: /developer/ });
  await developer.getByRole("button", { name: "Make lead" }).click();
  await expect(lead.getByText("developer is now a lead of the team.")).toBeVisible();
  await developer.getByRole("button", { name: "Remove" }).click();
  await expect(developer).toHaveCount(0);
  await field(lead, "Fallback team").selectOption("Platform");
  await press(lead, "Save fallback");
  await expect(lead.getByText("Platform can review in its place")).toBeVisible();
  await fillIn(lead, { "Team mailbox": "orders@shop.example" });
  await press(lead, "Save mailbox");
  await expect(lead.getByText("The mailbox is saved.")).toBeVisible();
  await expect(field(lead, "Team mailbox")).toHaveValue("orders@shop.example");

  await follow(lead, "Webhooks");
  await fillIn(lead, { Address: "the chat" });
  await press(lead, "Add webhook");
  await expect(field(lead, "Address")).toHaveAccessibleDescription(/starts with https/);
  await fillIn(lead, { Address: `${chat}/key` });
  await press(lead, "Add webhook");
  await expect(lead.getByText(/^whsec_/)).toBeVisible();
  for (const [button, outcome] of [
    ["Send a test", /404 Not Found.*Failed/],
    ["Send again", /200 OK.*Delivered/],
  ] as const) {
    await press(lead, button);
    await expect(lead.getByText("Reload to see the answer")).toBeVisible();
    await expect(async () => {
      await lead.reload();
      await expect(lead.getByRole("row", { name: outcome })).toBeVisible({ timeout: 200 });
    }).toPass({ timeout: 20_000 });
  }
  await lead.getByText("Remove", { exact: true }).click();
  await press(lead, "Yes, do it");
  await expect(heading(lead, "No webhooks")).toBeVisible();
});

test("where passwords are off, no invitation or password link is on offer", async ({ world }) => {
  const provider = world.keep(await new IdentityProvider().listen());
  const app = await world.start(["serve", "--no-passwords"], {
    COUNTERSIGN_OIDC_ISSUER: provider.issuer,
    COUNTERSIGN_OIDC_CLIENT_ID: "countersign",
    COUNTERSIGN_OIDC_CLIENT_SECRET: "s3cret",
    COUNTERSIGN_SSO_SUPERADMINS: "platform",
  });
  provider.serve(app.url);
  provider.people["1"] = { preferred_username: "admin", groups: ["platform"] };
  const admin = await world.visitor(app);
  await admin.goto("/admin/users");
  await follow(admin, "Use single sign-on");
  await admin.locator("[name=login]").fill("1");
  await admin.locator("[name=password]").fill("any");
  await press(admin, "Sign-in");
  await press(admin, "Continue");
  await expect(admin.getByText("Passwords are turned off here")).toBeVisible();
  await expect(admin.locator("tbody tr")).toHaveText([/admin.*Active/]);
  await admin.goto("/admin/users/admin");
  await expect(admin.getByText("Revoke sessions and tokens")).toBeVisible();
  await expect(admin.getByRole("button", { name: /password link/ })).toHaveCount(0);
});
