import { readFileSync } from "node:fs";

import { expect } from "@playwright/test";

import {
  approve,
  checkUntil,
  field,
  fillIn,
  follow,
  heading,
  openRequestForm,
  openReview,
  press,
  promote,
} from "../support/steps";
import { test } from "../support/world";

const closed = (properties: object) =>
  JSON.stringify({ type: "object", properties, additionalProperties: false }, null, 2);
const proto = (fields: string) => `syntax = "proto3";\n\nmessage Order {\n  ${fields}\n}\n`;

const FORMATS = [
  {
    name: "JSON Schema",
    extension: "json",
    first: closed({ id: { type: "string" } }),
    breaking: closed({ id: { type: "integer" } }),
    second: closed({ id: { type: "string" }, note: { type: "string" } }),
    summary: "1 risky change. Consumers must upgrade first.",
  },
  {
    name: "Protobuf",
    extension: "proto",
    first: proto("string id = 1;"),
    breaking: proto("int64 id = 1;"),
    second: proto("string id = 1;\n  string note = 2;"),
    summary: "1 safe change. Producers and consumers can upgrade in any order.",
  },
];

for (const { name, extension, first, breaking, second, summary } of FORMATS) {
  test(`${name} goes from upload to promotion`, async ({ world }) => {
    const shop = await world.openShop();
    const [developer, owner] = [await shop.signIn("developer"), await shop.signIn("owner")];
    await openRequestForm(developer);
    const saved = Buffer.from(`\ufeff${first.replaceAll("\n", "\r\n")}`, "utf16le");
    await field(developer, "Upload a file").setInputFiles({
      name: `order.${extension}`,
      mimeType: "text/plain",
      buffer: saved,
    });
    await press(developer, "Submit");
    await approve(owner, "DEV", 1);

    await openRequestForm(developer);
    await fillIn(developer, { Schema: breaking });
    await press(developer, "Submit");
    await expect(developer.getByRole("alert")).toContainText("id: type changed");
    await fillIn(developer, { Schema: second });
    await press(developer, "Submit");
    await expect(heading(developer, summary)).toBeVisible();

    await follow(developer, "Test a message");
    await fillIn(developer, { Message: '{"id": "a", "note": 7}' });
    await press(developer, "Test");
    await expect(developer.getByRole("row", { name: "note string the number 7" })).toBeVisible();

    await approve(owner, "DEV", 2);
    await promote(developer, "DEV", "TST");
    await approve(owner, "TST", 1);
    await follow(owner, "See the version");
    await expect(owner.getByRole("row", { name: /^note string/ })).toBeVisible();
    const download = owner.waitForEvent("download");
    await follow(owner, "Download");
    expect((await download).suggestedFilename()).toBe(`orders-value-TST-v1.${extension}`);
    expect(readFileSync(await (await download).path(), "utf8")).toBe(second);
  });
}

test("Avro IDL is uploaded together with its imports", async ({ world }) => {
  const developer = await (await world.openShop()).signIn("developer");
  const upload = async (files: Record<string, string>) => {
    await field(developer, "Upload a file").setInputFiles(
      Object.entries(files).map(([name, text]) => ({
        name,
        mimeType: "text/plain",
        buffer: Buffer.from(text),
      })),
    );
    await press(developer, "Submit");
  };
  const order = 'import idl "common/money.avdl"; record Order { Money total; }';
  await openRequestForm(developer);
  await upload({ "money.avdl": "record Money { long }", "order.avdl": order });
  await expect(developer.getByRole("alert")).toContainText("common/money.avdl failed");
  await upload({ "money.avdl": "record Money { long cents; }", "order.avdl": order });
  await expect(developer.getByRole("row", { name: /^cents long/ })).toBeVisible();
});

test("a reference is picked from a list, and promoted before what needs it", async ({ world }) => {
  const shop = await world.openShop();
  const [developer, owner] = [await shop.signIn("developer"), await shop.signIn("owner")];
  const approveMoney = async (environment: string) => {
    await openReview(owner, "common/money.proto");
    await press(owner, "Approve");
    await checkUntil(owner, `Published to ${environment} as version 1`);
  };
  await follow(developer, "Shared subjects");
  await follow(developer, "Add shared subject");
  await fillIn(developer, { "Subject name": "common/money.proto" });
  await press(developer, "Add shared subject");
  await follow(developer, "Request schema");
  await fillIn(developer, { Schema: 'syntax = "proto3"; message Money { int64 cents = 1; }' });
  await press(developer, "Submit");
  await approveMoney("DEV");

  await openRequestForm(developer);
  await fillIn(developer, { Schema: `${proto("Money price = 1;")}import "common/money.proto";` });
  await field(developer, "Shared subject to refer to").selectOption("common/money.proto");
  await press(developer, "Add reference");
  await expect(field(developer, "Version of common/money.proto")).toHaveValue("1");
  await press(developer, "Submit");
  await expect(developer.getByRole("row", { name: /^cents int64/ })).toBeVisible();
  await approve(owner, "DEV", 1);

  await follow(owner, "Promote to TST");
  await expect(owner.getByText("which TST does not hold yet")).toBeVisible();
  await developer.goto(owner.url());
  await follow(developer, "Promote common/money.proto version 1 first");
  await press(developer, "Submit promotion");
  await approveMoney("TST");
  await promote(developer, "DEV", "TST");
  await approve(owner, "TST", 1);
});

test("a topic's key follows a shared subject, whose version its owners then decide", async ({
  world,
}) => {
  const shop = await world.openShop();
  const [developer, owner] = [await shop.signIn("developer"), await shop.signIn("owner")];
  await developer.goto("/add-shared");
  await fillIn(developer, { "Subject name": "entity-id" });
  await press(developer, "Add shared subject");
  await follow(developer, "Request schema");
  await fillIn(developer, { Schema: '"string"' });
  await press(developer, "Submit");

  await developer.goto("/topics/orders/schemas");
  await follow(developer, /^key$/i);
  await developer.getByText("Follow a shared subject").click();
  await field(developer, "Shared subject").selectOption("entity-id");
  await press(developer, "Save");
  await openReview(owner, "entity-id");
  await press(owner, "Approve");

  await expect(async () => {
    await owner.goto("/shared/entity-id");
    await expect(owner.getByRole("row", { name: /^orders-key .* Behind Request #2/ })).toBeVisible({
      timeout: 200,
    });
  }).toPass({ timeout: 20_000 });
  await follow(owner, "Request #2");
  await press(owner, "Approve");
  await checkUntil(owner, "Published to DEV as version 1");
  await owner.goto("/shared/entity-id");
  await expect(owner.getByRole("row", { name: /^orders-key .* Version 1/ })).toBeVisible();
});
