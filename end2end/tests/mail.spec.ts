import { expect } from "@playwright/test";

import { SMTP_PASSWORD } from "../support/mail";
import { follow, ORDER_V1, press, requestSchema } from "../support/steps";
import { test } from "../support/world";

test("rule 9: a deferred mail is sent again under the same message id, over STARTTLS", async ({
  world,
}) => {
  const { app, mail, signIn } = await world.openShop("starttls");
  mail.refusal = () => (mail.offers.length === 0 ? 451 : undefined);
  await requestSchema(await signIn("developer"), ORDER_V1);

  const delivered = await mail.received("owner", "Review requested");
  expect(mail.offers.map((offer) => offer.mail.messageId)).toEqual([
    delivered.messageId,
    delivered.messageId,
  ]);
  expect(app.output).toContain("Not this time");
  expect(app.output).not.toContain(SMTP_PASSWORD);
});

test("an admin sees why a mail failed, and sends it again", async ({ world }) => {
  const { mail, signIn } = await world.openShop();
  mail.refusal = () => 550;
  await requestSchema(await signIn("developer"), ORDER_V1);

  const admin = await signIn("admin");
  await expect(async () => {
    await admin.goto("/admin/mail?state=failed");
    await expect(admin.getByText("Not this time")).toBeVisible({ timeout: 200 });
  }).toPass();
  await follow(admin, /^Review requested/);
  mail.refusal = () => undefined;
  await press(admin, "Send again");
  await mail.received("owner", "Review requested");
});
