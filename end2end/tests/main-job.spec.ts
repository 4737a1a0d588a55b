import { readFileSync } from "node:fs";
import { join } from "node:path";

import { expect } from "@playwright/test";

import { latestIn } from "../support/processes";
import {
  approve,
  field,
  fillIn,
  follow,
  heading,
  openRequestForm,
  openReview,
  ORDER_V1,
  press,
  promote,
} from "../support/steps";
import { PASSWORD, test } from "../support/world";

for (const javaScriptEnabled of [true, false]) {
  test.describe(`with JavaScript ${javaScriptEnabled ? "on" : "off"}`, () => {
    test.use({ javaScriptEnabled });

    test("a schema goes from a first start to PRD, and its consumers are told", async ({
      world,
    }) => {
      const { app, mail, registries } = await world.install();
      const admin = await world.visitor(app);

      await test.step("an admin follows the setup link and adds three environments", async () => {
        await admin.goto(await app.printed(/(http\S+\/setup\/\w+)\n/));
        await fillIn(admin, {
          "User name": "admin",
          Email: "admin@shop.example",
          "New password": PASSWORD,
        });
        await press(admin, "Create account");
        await fillIn(admin, { Name: "DEV", "Registry URL": registries.DEV.url });
        await press(admin, "Test connection");
        await expect(heading(admin, "The connection works")).toBeVisible();
        await press(admin, "Save environment");
        await fillIn(admin, { "Team name": "Orders" });
        await press(admin, "Add team");

        await follow(admin, "Admin");
        for (const [name, parent] of [
          ["TST", "DEV"],
          ["PRD", "TST"],
        ] as const) {
          await follow(admin, "Add environment");
          await fillIn(admin, { Name: name, "Registry URL": registries[name].url });
          await field(admin, "Promotes from").selectOption(parent);
          await press(admin, "Save environment");
        }
        await follow(admin, "Teams");
        await fillIn(admin, { "Team name": "Analytics", "Team mailbox": "analytics@shop.example" });
        await press(admin, "Add team");
      });

      const invite = async (name: string, team: string) => {
        await admin.goto("/admin/users");
        await fillIn(admin, { "User name": name, Email: `${name}@shop.example` });
        await press(admin, "Invite");
        await follow(admin, "Add them to a team");
        await follow(admin, team);
        await field(admin, "User").selectOption(name);
        await press(admin, "Add member");

        const page = await world.visitor(app);
        await page.goto((await mail.received(name, "You are invited")).link);
        await fillIn(page, { "New password": PASSWORD });
        await press(page, "Set password and sign in");
        return page;
      };
      const developer = await invite("developer", "Orders");
      const owner = await invite("owner", "Orders");
      const consumer = await invite("consumer", "Analytics");

      await test.step("a member adds a topic, and a consumer links to it", async () => {
        await follow(developer, "Topics");
        await follow(developer, "Add topic");
        await fillIn(developer, { "Topic name": "orders" });
        await press(developer, "Add topic");

        await follow(consumer, "Topics");
        await fillIn(consumer, { Search: "ord" });
        await press(consumer, "Filter");
        await follow(consumer, "orders");
        await follow(consumer, "Producers and consumers");
        for (const environment of ["DEV", "PRD"]) {
          await field(consumer, "Environment").selectOption(environment);
          await press(consumer, "Link team");
          await consumer.locator("a.above").click();
        }
      });

      await test.step("the member uploads a schema, as Windows saved it", async () => {
        await openRequestForm(developer);
        await expect(
          developer.getByText(javaScriptEnabled ? "Or drop one here" : "A file is used instead"),
        ).toBeVisible();
        const buffer = Buffer.from(
          `\ufeff// draft\n${ORDER_V1}`.replaceAll("\n", "\r\n"),
          "utf16le",
        );
        await field(developer, "Upload a file").setInputFiles({
          name: "order.avsc",
          mimeType: "text/plain",
          buffer,
        });
        await fillIn(developer, { Remarks: "For the new checkout." });
        await press(developer, "Validate");
        await expect(heading(developer, "Valid, and the first version")).toBeVisible();
        await expect(field(developer, "Schema")).toHaveValue(`// draft\n${ORDER_V1}`);
        await press(developer, "Submit");
        await expect(developer.getByRole("button", { name: "Approve" })).toBeDisabled();
        await expect(developer.getByText("You are an author of this request")).toBeVisible();
      });

      await test.step("an owner approves it, and the consumer hears", async () => {
        await owner.goto((await mail.received("owner", "Review requested")).link);
        await expect(owner.getByText("For the new checkout.").first()).toBeVisible();
        await expect(owner.getByRole("link", { name: "Analytics" })).toBeVisible();
        await approve(owner, "DEV", 1);
        expect(await latestIn(registries.DEV, "orders-value")).toEqual(JSON.parse(ORDER_V1));

        await mail.received("developer", "Approved");
        const news = await mail.received("consumer", "Published: orders-value version 1 in DEV");
        expect(news.link).toBe(owner.url());
        expect(news.html).toContain(`href="${owner.url()}"`);
        await follow(consumer, /^Inbox/);
        await follow(consumer, "Published: orders-value version 1 in DEV");
      });

      await test.step("it is promoted twice", async () => {
        for (const [from, to] of [
          ["DEV", "TST"],
          ["TST", "PRD"],
        ] as const) {
          await promote(developer, from, to);
          await approve(owner, to, 1);
          await expect(owner.getByRole("link", { name: `version 1 of ${from}` })).toBeVisible();
          expect(await latestIn(registries[to], "orders-value")).toEqual(JSON.parse(ORDER_V1));
        }
        await mail.received("analytics", "version 1 in PRD");
        expect(
          mail.offers.filter(
            ({ to, mail }) => to.startsWith("analytics") && mail.subject?.includes("TST"),
          ),
        ).toEqual([]);

        await admin.goto("/audit?area=request&environment=PRD");
        await expect(admin.locator("tbody code")).toHaveText([
          "request.published",
          "request.approved",
          "request.submitted",
        ]);
      });
    });
  });
}

test("two versions of a real schema go from upload to PRD", async ({ world }) => {
  const corpus = process.env.COUNTERSIGN_SCHEMA_CORPUS ?? "";
  test.skip(
    !corpus,
    "COUNTERSIGN_SCHEMA_CORPUS is not set, and these files belong to another project",
  );
  const { registries, signIn } = await world.openShop();
  const [developer, owner] = [await signIn("developer"), await signIn("owner")];

  for (const [version, name] of [
    [1, "v9"],
    [2, "v10"],
  ] as const) {
    const file = join(corpus, `venice-KafkaMessageEnvelope-${name}.avsc`);
    await openRequestForm(developer);
    await field(developer, "Upload a file").setInputFiles(file);
    await press(developer, "Submit");
    await openReview(owner);
    await expect(
      heading(owner, version === 1 ? "the first version" : "Text against version 1 in DEV"),
    ).toBeVisible();
    await approve(owner, "DEV", version);
    for (const [from, to] of [
      ["DEV", "TST"],
      ["TST", "PRD"],
    ] as const) {
      await promote(developer, from, to);
      await approve(owner, to, version);
    }
    expect(await latestIn(registries.PRD, "orders-value")).toEqual(
      JSON.parse(readFileSync(file, "utf8")),
    );
  }
});
