import { text } from "node:stream/consumers";

import { expect } from "@playwright/test";

import { crawl } from "../support/crawl";
import { runCommand } from "../support/processes";
import { otherSite } from "../support/sites";
import { checkUntil, press } from "../support/steps";
import { test } from "../support/world";

const NAME = `=1+1"'><x-typed x-typed><!channel>`;
const PROSE = `${NAME}</textarea></title></pre><x-typed>\r\nBcc: other@shop.example\n@SUM(A1)`;

const schema = (...symbols: string[]): string =>
  JSON.stringify({
    type: "record",
    name: "Order",
    doc: PROSE,
    fields: symbols.map((name) => ({ name, type: "string", default: PROSE, doc: PROSE })),
  });

test("markup, formulas and line breaks stay text in pages, mail, chat and CSV", async ({
  world,
}) => {
  test.slow();
  const { app, mail, call, signIn } = await world.openShop();
  const chats: string[] = [];
  const chat = await otherSite((request, response) => {
    void text(request).then((body) => response.end(String(chats.push(body))));
  });

  const team = `/teams/${encodeURIComponent(NAME)}`;
  await call("POST", "/teams", { name: NAME, email: "typed@shop.example" });
  for (const user of ["admin", "developer"])
    await call("PUT", `${team}/members/${user}`, { role: "lead" });
  await call("POST", `${team}/webhooks`, {
    kind: "slack",
    url: chat,
  });
  await call("POST", "/topics", { name: "typed", team: NAME, description: PROSE });
  await call("POST", "/shared-subjects", { name: "typed", team: NAME, description: PROSE });
  await call("POST", "/topics/orders/claims", { team: NAME, reason: PROSE });
  await call("POST", "/tokens", { name: NAME, days: 1 });
  await call("POST", "/tokens", { name: NAME, days: 1, team: NAME });
  const token = runCommand(world.folder, ["admin", "create-token", "developer"]);
  const submit = async (subject: string, body: object) => {
    const reply = await fetch(`${app.url}/api/v1/requests`, {
      method: "POST",
      headers: { Authorization: `Bearer ${token}` },
      body: JSON.stringify({ subject, environment: "DEV", remarks: PROSE, ...body }),
    });
    expect(reply.status, await reply.text()).toBe(201);
  };
  const admin = await signIn("admin");

  await submit("typed-value", {
    schema: schema("a", "b"),
    commit_url: `https://git.example/${NAME}`,
  });
  await call("POST", "/requests/1/approve", { revision: 1, comment: PROSE });
  await admin.goto("/requests/1");
  await checkUntil(admin, "Published to DEV as version 1");
  await call("POST", "/topics/typed/links", {
    team: "Orders",
    environment: "DEV",
    role: "consumer",
    contract: schema("a"),
  });
  await submit("typed-value", { schema: '"int"', force: { reason: PROSE } });
  await call("POST", "/requests/2/comments", { body: PROSE });
  await submit("typed-key", {
    schema: JSON.stringify({
      type: "object",
      title: PROSE,
      properties: { [PROSE]: { enum: [PROSE] } },
    }),
  });
  await call("POST", "/requests/3/request-changes", { reason: PROSE });
  await submit("typed", {
    schema: `syntax = "proto3";\n/* ${PROSE} */\nmessage A { string a = 1; }`,
  });
  await call("POST", "/requests/4/decline", { reason: PROSE });

  const injected = admin.locator("x-typed, [x-typed]");
  const names = [
    "q",
    "name",
    "description",
    "comment",
    "reason",
    "remarks",
    "schema",
    "message",
    "email",
  ];
  const echo = new URLSearchParams(names.map((name) => [name, PROSE])).toString();
  let shown = 0;
  for await (const path of crawl(admin, true)) {
    await expect(injected, path).toHaveCount(0);
    shown += Number((await admin.locator("body").innerText()).includes(NAME));
    // A form fills itself from the address, just as from a refused post.
    const echoed = await admin.request.get(`${path.split("?")[0]}?${echo}`);
    expect(await echoed.text(), path).not.toMatch(/<x-typed/);
  }
  expect(shown).toBeGreaterThan(20);
  await admin.goto("/subjects/typed-value/versions/DEV/1/test");
  await admin.locator("#message").fill(JSON.stringify({ [PROSE]: PROSE, a: [PROSE] }));
  await press(admin, "Test");
  await expect(admin.getByText("does not fit")).toBeVisible();
  await expect(injected).toHaveCount(0);

  const csv = await (await admin.request.get("/audit/csv")).text();
  const cells = csv.match(/"(?:[^"]|"")*"|[^,\r\n]+/g) ?? [];
  expect(cells.filter((cell) => cell.includes("=1+1")).length).toBeGreaterThan(10);
  expect(cells.filter((cell) => /^"?[=+@-]/.test(cell))).toEqual([]);

  await expect.poll(() => chats.join()).toContain("&lt;!channel&gt;");
  expect(chats.join()).not.toMatch(/<!channel|<x-typed/);
  await mail.received("developer", "Declined");
  for (const { mail: each } of mail.offers) {
    expect(each.headers.has("bcc")).toBe(false);
    expect(each.html).not.toContain("<x-typed");
  }
});
