import { SchemaRegistry, SchemaType } from "@kafkajs/confluent-schema-registry";
import { expect, type Page } from "@playwright/test";

import { approveLinked, inPython, openShopWithClients } from "../support/clients";
import { latestIn } from "../support/processes";
import {
  approve,
  checkUntil,
  follow,
  heading,
  openReview,
  ORDER_V1,
  ORDER_V2,
  press,
  requestSchema,
} from "../support/steps";
import { test } from "../support/world";

const ORDER = { id: "o-1", total: { cents: 250 } };

const MONEY_PROTO = `syntax = "proto3";
package common;

// An amount in the shop's currency.
message Money {
  int32 cents = 1;
}
`;
const ORDER_PROTO = `syntax = "proto3";
package shop;
import "common/money.proto";

message Order {
  string id = 1; // Unique within the shop.
  common.Money total = 2;
  map<string, int32> counts = 3;
}
`;

const settingsOf = (url: string, token: string) => ({
  url,
  "basic.auth.user.info": `token:${token}`,
});

for (const [format, shown] of [
  ["avro", "shop.Money"],
  ["json", "money.json"],
  ["protobuf", "map<string, int32> counts = 3;"],
] as const) {
  test(`confluent-kafka's ${format} serializer is refused, approved, and then succeeds`, async ({
    world,
  }) => {
    const shop = await openShopWithClients(world);
    const [admin, owner] = [await shop.signIn("admin"), await shop.signIn("owner")];
    await admin.goto("/admin/environments/DEV");
    const pasted = await admin.getByText(`"url": "${shop.gateway}"`).innerText();
    const producer = JSON.parse(pasted.replace("TOKEN", shop.tokens.orders)) as object;
    const consumer = settingsOf(shop.gateway, shop.tokens.billing);
    const send = () => inPython({ format, topic: "orders", producer, consumer });

    // The import is refused first, and hides the main schema until it is published.
    for (const shows of ["cents", shown]) {
      const refusal = await send();
      expect(refusal.status, refusal.error).toBe(422);
      await approveLinked(owner, refusal.error, shows);
    }
    expect(await send()).toEqual({ order: ORDER });
  });
}

test("Python's descriptors find the .proto files that were approved", async ({ world }) => {
  const shop = await openShopWithClients(world);
  const [developer, owner] = [await shop.signIn("developer"), await shop.signIn("owner")];
  const money = "common/money.proto";
  await shop.call("POST", "/shared-subjects", { name: money, team: "Orders" });
  await shop.call("PUT", "/environments/DEV/policy", { approvals: 0 });
  const submit = async (subject: string, schema: string, references: object[]) => {
    const reply = await developer.request.post("/api/v1/requests", {
      headers: { Authorization: `Bearer ${shop.tokens.orders}` },
      data: { subject, environment: "DEV", schema, references },
    });
    expect(reply.ok(), await reply.text()).toBe(true);
  };
  await submit(money, MONEY_PROTO, []);
  const versionsOf = async (subject: string): Promise<unknown> => {
    const path = `/subjects/${encodeURIComponent(subject)}/versions`;
    return (await fetch(shop.registries.DEV.url + path)).json();
  };
  await expect.poll(() => versionsOf(money)).toEqual([1]);
  await shop.call("PUT", "/environments/DEV/policy", { approvals: 1 });
  await submit("orders-value", ORDER_PROTO, [{ subject: money }]);
  await approve(owner, "DEV", 1);

  const client = settingsOf(shop.gateway, shop.tokens.orders);
  for (const settings of [
    {},
    { "auto.register.schemas": false },
    { "auto.register.schemas": false, "use.latest.version": true },
  ]) {
    const job = { format: "protobuf", topic: "orders", producer: client, consumer: client };
    expect(await inPython({ ...job, settings })).toEqual({ order: ORDER });
  }
  expect([await versionsOf(money), await versionsOf("orders-value")]).toEqual([[1], [1]]);
});

test("KafkaJS is refused, approved, and then gets through register()", async ({ world }) => {
  const shop = await openShopWithClients(world);
  const client = (password: string) =>
    new SchemaRegistry({ host: shop.gateway, auth: { username: "token", password } });
  const producer = client(shop.tokens.orders);
  const schema = ORDER_V1.replace(`"name": "Order"`, `"name": "Order", "namespace": "shop"`);
  const register = () => producer.register({ type: SchemaType.AVRO, schema });

  const refusal = await register().then(String, String);
  await approveLinked(await shop.signIn("owner"), refusal, "shop.Order");
  const message = await producer.encode((await register()).id, { id: "o-1" });
  expect(await client(shop.tokens.billing).decode(message)).toMatchObject({ id: "o-1" });
  expect(await latestIn(shop.registries.DEV, "shop.Order")).toEqual(JSON.parse(schema));
  expect((await fetch(`${shop.registries.DEV.url}/config/shop.Order`)).status).toBe(404);
});

test("a team that reads without a link is named, and links itself in one click", async ({
  world,
}) => {
  const shop = await openShopWithClients(world);
  const [developer, owner] = [await shop.signIn("developer"), await shop.signIn("owner")];
  await requestSchema(developer, ORDER_V1);
  await approve(owner, "DEV", 1);
  const auth = { username: "token", password: shop.tokens.billing };
  await new SchemaRegistry({ host: shop.gateway, auth }).getSchema(1);

  await owner.goto("/topics/orders");
  await checkUntil(owner, "Read without a link by Billing");
  await follow(owner, "See what they fetch");
  const seen = (page: Page) => page.getByRole("row", { name: /Billing.*orders-value, version 1/ });
  await expect(seen(owner)).toContainText("No link");
  await developer.goto("/subjects/orders-value/versions/DEV/1/delete");
  await expect(heading(developer, "Version 1 is in use by Billing")).toBeVisible();

  await requestSchema(developer, ORDER_V2);
  await shop.reader.goto(developer.url());
  await press(shop.reader, "Link as consumer");
  await expect(shop.reader.getByText("The team is linked")).toBeVisible();
  await openReview(owner);
  await expect(seen(owner)).toContainText("Linked");
});
