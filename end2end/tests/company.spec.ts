import { expect, type Page } from "@playwright/test";

import { MailServer } from "../support/mail";
import { runCommand } from "../support/processes";
import { Directory, IdentityProvider } from "../support/providers";
import { checkUntil, field, fillIn, follow, heading, press } from "../support/steps";
import { PASSWORD, test } from "../support/world";

async function answerProvider(page: Page, subject: string): Promise<void> {
  await page.locator("[name=login]").fill(subject);
  await page.locator("[name=password]").fill("any");
  await press(page, "Sign-in");
  await press(page, "Continue");
}

async function trySignOn(page: Page, subject: string): Promise<void> {
  await page.context().clearCookies();
  await page.goto("/teams");
  await follow(page, "Use single sign-on");
  await answerProvider(page, subject);
}

async function signOn(page: Page, subject: string): Promise<void> {
  await trySignOn(page, subject);
  await expect(heading(page, /^Teams$/)).toBeVisible();
}

async function reloadUntil(page: Page, words: string): Promise<void> {
  await expect(async () => {
    await page.goto("/");
    await expect(page.getByText(words)).toBeVisible({ timeout: 200 });
  }).toPass({ timeout: 20_000 });
}

test("people sign on through OpenID Connect, and their groups follow them", async ({ world }) => {
  const provider = world.keep(await new IdentityProvider().listen());
  const app = await world.start(["serve", "--no-passwords"], {
    COUNTERSIGN_OIDC_ISSUER: provider.issuer,
    COUNTERSIGN_OIDC_CLIENT_ID: "countersign",
    COUNTERSIGN_OIDC_CLIENT_SECRET: "s3cret",
    COUNTERSIGN_SSO_TEAMS: "Orders=orders;Payments=payments",
    COUNTERSIGN_SSO_SUPERADMINS: "platform",
  });
  provider.serve(app.url);
  const page = await world.visitor(app);
  provider.people["7"] = { preferred_username: "lead", groups: ["orders", "platform"] };
  await signOn(page, "7");
  await follow(page, "Dashboard");
  await expect(page.getByText("Signed in as lead, of Orders")).toBeVisible();
  await expect(page.getByRole("link", { name: "Admin", exact: true })).toBeVisible();

  provider.people["7"] = { preferred_username: "renamed", groups: ["payments"] };
  await signOn(page, "7");
  await follow(page, "Dashboard");
  await expect(page.getByText("Signed in as lead, of Payments")).toBeVisible();
  await expect(page.getByRole("link", { name: "Admin", exact: true })).toHaveCount(0);

  // Each start asks about everyone, as each hour does. The second needs the rotated refresh token.
  for (const team of ["Orders", "Payments"]) {
    provider.people["7"] = { groups: [team.toLowerCase()] };
    await app.stop();
    await app.start();
    await reloadUntil(page, `Signed in as lead, of ${team}`);
  }

  await press(page, "Sign out");
  await expect(field(page, "Password")).toHaveCount(0);
  await page.request.get("/sso", { maxRedirects: 0 });
  await page.goto("/sso/callback?code=stolen&state=guessed");
  await expect(page.getByText("This sign-in did not start in this browser")).toBeVisible();

  await page.goto(runCommand(world.folder, ["admin", "sign-in-link", "lead"]));
  await press(page, "Sign in");
  await expect(page.getByText("Signed in as lead")).toBeVisible();
});

test("a stranger stays out, and an invited user proves their address by mail", async ({
  world,
}) => {
  const provider = world.keep(await new IdentityProvider().listen());
  const mail = world.keep(await new MailServer(world.folder, "none").start());
  const app = await world.start(["serve"], {
    COUNTERSIGN_OIDC_ISSUER: provider.issuer,
    COUNTERSIGN_OIDC_CLIENT_ID: "countersign",
    COUNTERSIGN_OIDC_CLIENT_SECRET: "s3cret",
    COUNTERSIGN_SMTP_URL: mail.url,
  });
  provider.serve(app.url);
  const invite = "admin create-user owner --email owner@shop.example --password-stdin";
  runCommand(world.folder, invite.split(" "), PASSWORD);
  provider.people["1"] = { email: "stranger@mail.example", email_verified: true };
  provider.people["2"] = { email: "owner@shop.example" };
  const page = await world.visitor(app);
  await trySignOn(page, "1");
  await expect(page.getByText("Your account has no access to Countersign.")).toBeVisible();

  await trySignOn(page, "2");
  await expect(page.getByText("open the link that we have just mailed there")).toBeVisible();
  await page.context().clearCookies();
  await page.goto((await mail.received("owner", "Confirm your address")).link);
  await answerProvider(page, "2");
  await expect(page.getByText("Signed in as owner")).toBeVisible();
  await signOn(page, "2");
});

test("someone who is removed from the directory is signed out", async ({ world }) => {
  const directory = world.keep(await new Directory(world.folder).start());
  const settings = {
    COUNTERSIGN_LDAP_URL: directory.urls[0] ?? "",
    COUNTERSIGN_LDAP_BASE: "dc=shop",
    COUNTERSIGN_LDAP_CA_FILE: directory.ca,
    COUNTERSIGN_SSO_TEAMS: "Orders=cn=orders,dc=shop",
  };
  const app = await world.start(["serve"], settings);
  const page = await world.visitor(app);
  await page.goto("/");
  await fillIn(page, { "User name": "developer", Password: "from the directory" });
  await press(page, "Sign in");
  await expect(page.getByText("Signed in as developer, of Orders")).toBeVisible();
  const token = runCommand(world.folder, ["admin", "create-token", "developer"]);
  const me = async () =>
    (await fetch(`${app.url}/api/v1/me`, { headers: { Authorization: `Bearer ${token}` } })).status;

  // Each start asks about everyone, as each hour does.
  const restart = async () => {
    // Or the page, which may still be fetching its scripts, would complain.
    await page.waitForLoadState("networkidle");
    await app.stop();
    await app.start();
  };
  settings.COUNTERSIGN_SSO_TEAMS = "Billing=cn=orders,dc=shop";
  await restart();
  await reloadUntil(page, "Signed in as developer, of Billing");
  expect(await me()).toBe(200);

  directory.remove("uid=developer");
  await restart();
  await checkUntil(page, "Sign in");
  expect(await me()).toBe(401);
});

test("people sign in with their directory password, over TLS only", async ({ world }) => {
  const directory = world.keep(await new Directory(world.folder).start());
  const start = (url: string, ...flags: string[]) =>
    world.start(["serve", "--ldap-url", url, "--ldap-base", "dc=shop", ...flags], {
      COUNTERSIGN_LDAP_BIND_DN: "cn=search,dc=shop",
      COUNTERSIGN_LDAP_BIND_PASSWORD: "s3cret",
      COUNTERSIGN_SSO_TEAMS: "Orders/lead=CN=orders, DC=shop",
    });
  const status = async (site: string, name: string, password: string) => {
    const body = new URLSearchParams({ name, password });
    return (await fetch(`${site}/sign-in`, { method: "POST", body, redirect: "manual" })).status;
  };
  for (const url of directory.urls) {
    const app = await start(url, "--ldap-ca-file", directory.ca);
    expect(await status(app.url, "developer", "wrong")).toBe(401);
    expect(await status(app.url, "developer", "")).toBe(401);
    expect(await status(app.url, "dev*", "from the directory")).toBe(401);
    const page = await world.visitor(app);
    await page.goto("/");
    await fillIn(page, { "User name": "Developer", Password: "from the directory" });
    await press(page, "Sign in");
    await expect(page.getByText("Signed in as developer, of Orders")).toBeVisible();

    const trustingOthers = await start(url);
    expect(await status(trustingOthers.url, "developer", "from the directory")).toBe(503);
    expect(app.output + trustingOthers.output).not.toMatch(/from the directory|s3cret/);
  }
});

test("a token is shown once, works, and is revoked", async ({ world }) => {
  const { app, signIn } = await world.openShop();
  const page = await signIn("owner");
  await follow(page, "Teams");
  await follow(page, "Orders");
  await follow(page, "Service tokens");
  await fillIn(page, { "What it is for": "CI" });
  await press(page, "Make token");
  const token = await page.getByText(/^cs_/).innerText();
  const me = async () =>
    (await fetch(`${app.url}/api/v1/me`, { headers: { Authorization: `Bearer ${token}` } })).status;
  expect(await me()).toBe(200);

  await page.goto(page.url());
  await expect(page.getByText(token)).toHaveCount(0);
  await page.getByText("Revoke", { exact: true }).click();
  await press(page, "Yes, do it");
  await expect(page.getByText("The token is revoked.")).toBeVisible();
  expect(await me()).toBe(401);
  await follow(page, "API reference");
  await page.getByText("Approve the revision that you read").click();
  await expect(page.getByRole("cell", { name: "acknowledge?" })).toBeVisible();
});
