import { expect } from "@playwright/test";

import { otherSite } from "../support/sites";
import { field, fillIn, follow, heading, openRequestForm, ORDER_V1, press } from "../support/steps";
import { PASSWORD, test } from "../support/world";

test("a forgotten password is reset by a mailed link, which works once", async ({ world }) => {
  const { app, mail, signIn } = await world.openShop();
  const page = await signIn("owner", "forgotten");
  await expect(page.getByRole("alert")).toContainText("The user name or password is wrong");
  await follow(page, "Forgot your password?");
  await fillIn(page, { "User name or email": "owner@shop.example" });
  await press(page, "Mail me a link");

  const { link } = await mail.received("owner", "Reset your");
  await page.goto(link);
  await fillIn(page, { "New password": "a better one" });
  await press(page, "Set password and sign in");
  await expect(heading(page, "Dashboard")).toBeVisible();
  expect((await page.goto(link))?.status()).toBe(404);

  const admin = await signIn("admin");
  await admin.goto("/admin/mail/1");
  expect((await admin.content()) + app.output).not.toContain(link.split("/").pop());
});

test("a revoked session ends at once, and what was typed in it can still be sent", async ({
  world,
}) => {
  const { signIn } = await world.openShop();
  const [phone, laptop] = [await signIn("developer"), await signIn("developer")];
  await openRequestForm(phone);
  await fillIn(phone, { Schema: ORDER_V1, Remarks: "Typed at length" });

  await follow(laptop, "developer");
  await press(laptop, "Revoke");
  await fillIn(laptop, { "Current password": PASSWORD, "New password": "a better one" });
  await press(laptop, "Change password");

  await press(phone, "Submit");
  await expect(heading(phone, "Your session has ended")).toBeVisible();
  const tab = await phone.context().newPage();
  await tab.goto("/topics?q=ord");
  await fillIn(tab, { "User name": "developer", Password: "a better one" });
  await press(tab, "Sign in");
  await expect(field(tab, "Search")).toHaveValue("ord");
  await phone.reload();
  await expect(phone.getByText("Typed at length").first()).toBeVisible();
});

test("a form posted from another site is refused", async ({ world }) => {
  const { app, signIn } = await world.openShop();
  const admin = await signIn("admin");
  // Another port of the same host, to which the browser does send the cookie.
  const trap = await otherSite((_, reply) => {
    const form = `<form method="post" action="${app.url}/teams"><button name="name" value="Intruders">Win</button></form>`;
    reply.setHeader("Content-Type", "text/html").end(form);
  });
  await admin.goto(trap);
  const [refusal] = await Promise.all([
    admin.waitForResponse(`${app.url}/teams`),
    press(admin, "Win"),
  ]);
  expect(refusal.status()).toBe(403);
  expect((await admin.request.get("/teams/Intruders")).status()).toBe(404);
});
