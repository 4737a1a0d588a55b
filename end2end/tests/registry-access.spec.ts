import type { RequestListener } from "node:http";

import { expect, type Page } from "@playwright/test";

import { makeIdentity, otherSite } from "../support/sites";
import { field, fillIn, follow, heading, press } from "../support/steps";
import { test, type World } from "../support/world";

/** An empty registry that wants this header. */
function registryWanting(header: string, value: string, list = "[]"): RequestListener {
  return (request, reply) =>
    reply.writeHead(request.headers[header] === value ? 200 : 401).end(list);
}

async function startAdding(world: World, url: string): Promise<Page> {
  const admin = await (await world.openShop()).signIn("admin");
  await expect(heading(admin, "Dashboard")).toBeVisible();
  await admin.goto("/admin/add-environment");
  await fillIn(admin, { Name: "LAB", "Registry URL": url });
  return admin;
}

async function expectRefusalAt(admin: Page, label: string, why: RegExp): Promise<void> {
  await press(admin, "Test connection");
  await expect(field(admin, label)).toHaveAccessibleDescription(why);
}

/** What was tested is what is saved, and no page shows the secret. */
async function testSaveAndTestAgain(admin: Page, secret: string): Promise<void> {
  const expectItWorks = async () => {
    await press(admin, "Test connection");
    await expect(heading(admin, "The connection works")).toBeVisible();
    expect(await admin.content()).not.toContain(secret);
  };
  await expectItWorks();
  await press(admin, "Save environment");
  await expect(heading(admin, "The connection works")).toBeHidden();
  await admin.goto("/admin/environments");
  await follow(admin, "LAB");
  await expectItWorks();
}

test("a registry is reached with a password, and then with a bearer token", async ({ world }) => {
  let wanted = `Basic ${btoa("ci:s3cret")}`;
  const admin = await startAdding(
    world,
    await otherSite((...call) => registryWanting("authorization", wanted)(...call)),
  );
  await expectRefusalAt(admin, "Registry URL", /denied access/);
  await field(admin, "Authentication").selectOption("basic");
  await fillIn(admin, { "Registry user": "ci", "Registry password": "s3cret" });
  await testSaveAndTestAgain(admin, "s3cret");

  wanted = "Bearer s3cret";
  await field(admin, "Authentication").selectOption("bearer");
  await fillIn(admin, { "Registry token": wanted });
  await expectRefusalAt(admin, "Registry token", /the token alone/);
  await fillIn(admin, { "Registry token": " s3cret " });
  await testSaveAndTestAgain(admin, "s3cret");
});

const tokenService = () => otherSite((_, reply) => reply.end('{"access_token": "bought"}'));

test("a registry is reached with a token that OAuth buys", async ({ world }) => {
  const registry = await otherSite(registryWanting("authorization", "Bearer bought"));
  const admin = await startAdding(world, registry);
  await field(admin, "Authentication").selectOption("oauth");
  const tokens = await tokenService();
  await fillIn(admin, { "Token URL": tokens, "Client secret": "s3cret", Scope: "registry" });
  await expectRefusalAt(admin, "Client id", /Enter the client's id/);
  await fillIn(admin, { "Client id": "countersign" });
  await testSaveAndTestAgain(admin, "s3cret");
  await expect(field(admin, "Scope")).toHaveValue("registry");
});

test("Pub/Sub is reached with a service account's key", async ({ world }) => {
  const { call, signIn } = await world.openShop();
  const url = await otherSite(registryWanting("authorization", "Bearer bought", "{}"));
  await call("POST", "/environments", {
    name: "LAB",
    registry: { kind: "pubsub", url, project: "shop" },
  });
  const admin = await signIn("admin");
  await expect(heading(admin, "Dashboard")).toBeVisible();
  await admin.goto("/admin/environments/LAB");
  await field(admin, "Authentication").selectOption("service_account");
  const { key } = makeIdentity(world.folder, "google");
  await fillIn(admin, { "Key file, in JSON": key });
  await expectRefusalAt(admin, "Key file, in JSON", /the whole JSON key file/);
  const file = {
    client_email: "ci@shop.example",
    private_key: key,
    token_uri: await tokenService(),
  };
  await fillIn(admin, { "Key file, in JSON": JSON.stringify(file, null, 2) });
  await testSaveAndTestAgain(admin, "PRIVATE KEY");
});

test("a registry is reached with a private CA, a client certificate and a header", async ({
  world,
}) => {
  const server = makeIdentity(world.folder, "registry");
  const client = makeIdentity(world.folder, "client");
  const tls = { ...server, ca: client.cert, requestCert: true };
  const admin = await startAdding(world, await otherSite(registryWanting("x-cluster", "lab"), tls));
  await expectRefusalAt(admin, "Registry URL", /certificate/);

  const keyLabel = "Private key of the client certificate";
  await admin.getByText("Certificates and extra headers").click();
  await fillIn(admin, {
    "Private CA": server.cert,
    "Client certificate": client.cert,
    [keyLabel]: server.key,
    "Headers, as Name: value": "X-Cluster: lab",
  });
  await press(admin, "Test connection");
  await expect(field(admin, keyLabel)).toHaveAttribute("aria-invalid", "true");
  await fillIn(admin, { [keyLabel]: client.key });
  await testSaveAndTestAgain(admin, "PRIVATE KEY");

  await admin.getByLabel("Remove the stored headers").check();
  await expectRefusalAt(admin, "Registry URL", /denied access/);
});
