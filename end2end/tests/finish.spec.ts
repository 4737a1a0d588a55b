import { AxeBuilder } from "@axe-core/playwright";
import { expect, type Locator, type Page } from "@playwright/test";

import { crawl } from "../support/crawl";
import { approve, heading, openReview, requestSchema } from "../support/steps";
import { test, type World } from "../support/world";

async function demoAs(world: World, role: string, timezoneId?: string): Promise<Page> {
  const page = await world.visitor(await world.start(["demo"]), { timezoneId });
  await page.goto("/");
  await page.getByRole("button", { name: new RegExp(`^${role}`) }).click();
  return page;
}

async function seriousFindings(page: Page): Promise<string[]> {
  const { violations } = await new AxeBuilder({ page })
    .options({ resultTypes: ["violations"] })
    .setLegacyMode()
    .analyze();
  return violations
    .filter(({ impact }) => impact === "serious" || impact === "critical")
    .map(({ id, nodes }) => `${page.url()} ${id}: ${nodes[0]?.html}`);
}

for (const [role, colorScheme, width] of [
  ["Topic owner", "light", 1440],
  ["Team member", "dark", 375],
  ["Superadmin", "light", 375],
  ["Auditor", "dark", 1440],
] as const) {
  test(`every page of the role ${role} fits ${width} px, and passes axe in ${colorScheme}`, async ({
    world,
  }) => {
    test.slow();
    const page = await demoAs(world, role);
    await page.setViewportSize({ width, height: 700 });
    await page.emulateMedia({ colorScheme });
    const findings = [];
    for await (const path of crawl(page)) {
      expect(await page.evaluate(() => document.documentElement.scrollWidth), path).toBe(width);
      findings.push(...(await seriousFindings(page)));
    }
    await page.context().clearCookies();
    await page.goto("/sign-in");
    expect([...findings, ...(await seriousFindings(page))]).toEqual([]);
  });
}

async function tabTo(target: Locator): Promise<void> {
  await target.waitFor();
  for (let presses = 0; presses < 80; presses++) {
    await target.page().keyboard.press("Tab");
    if (await target.evaluate((element) => element === document.activeElement)) return;
  }
  throw new Error("Tab does not reach it");
}

test("a review is done by keyboard alone", async ({ world }) => {
  const page = await demoAs(world, "Topic owner");
  const choose = async (role: "link" | "button", name: string | RegExp) => {
    await tabTo(page.getByRole(role, { name, exact: true }).first());
    await page.keyboard.press("Enter");
  };
  await choose("link", /^Approvals/);
  await expect(heading(page, "Approvals")).toBeVisible();
  await choose("link", "Skip to the content");
  await choose("link", "payments.captured-value");
  await tabTo(page.locator("#comment"));
  await page.keyboard.type("Four digits are fine.");
  await choose("button", "Approve");
  await expect(heading(page, /^Published to DEV/)).toBeVisible();
  await expect(page.getByText("Four digits are fine.")).toBeVisible();
});

test("quick search finds a field, a topic and a request from any page", async ({ world }) => {
  const page = await demoAs(world, "Team member");
  const box = page.getByLabel("Quick find");
  const find = async (text: string) => {
    // The key works once the island is awake.
    await expect(async () => {
      await page.keyboard.press("/");
      await expect(box).toBeFocused({ timeout: 200 });
    }).toPass();
    await page.keyboard.type(text);
  };
  await find("couponCode");
  await expect(page.getByRole("link", { name: "coupon_code orders.placed-value" })).toBeVisible();
  await page.keyboard.press("ArrowDown");
  await page.keyboard.press("Enter");
  await expect(page).toHaveURL("/topics/orders.placed/schemas");

  await find("#26");
  await page.getByRole("link", { name: /^#26 orders.placed-value/ }).click();
  await expect(page).toHaveURL("/requests/26");

  await find("captured");
  await page.keyboard.press("Enter");
  await expect(page).toHaveURL("/search?q=captured");
  await expect(page.getByRole("link", { name: "payments.captured Payments" })).toBeVisible();
  expect(await seriousFindings(page)).toEqual([]);
});

test("times show in the reader's zone", async ({ world }) => {
  const page = await demoAs(world, "Auditor", "Asia/Kolkata");
  await page.goto("/audit");
  const time = page.locator("time").first();
  const there = new Date(Date.parse((await time.getAttribute("datetime")) ?? "") + 5.5 * 3600_000);
  await expect(time).toContainText(`${there.toISOString().slice(11, 16)} GMT+5:30`);
  await page.goto("/requests");
  await expect(time).toHaveAttribute("title", /GMT\+5:30$/);
});

test("the longest names fit every page, on a phone and on a desk", async ({ world }) => {
  test.slow();
  const { registries, call, signIn } = await world.openShop();
  const [team, topic, environment] = ["T".repeat(64), "t".repeat(240), "E".repeat(32)];
  const registry = { kind: "confluent", url: registries.DEV.url };
  await call("POST", "/environments", { name: environment, registry, subject_prefix: "e." });
  await call("POST", "/teams", { name: team });
  await call("PUT", `/teams/${team}/members/admin`, { role: "lead" });
  await call("PUT", `/teams/${team}/members/owner`, { role: "lead" });
  await call("POST", "/topics", { name: topic, team });
  await call("DELETE", "/topics/orders", undefined);
  await call("POST", `/topics/${topic}/links`, { team, environment, role: "consumer" });
  const schema = JSON.stringify({
    type: "record",
    name: "Long",
    fields: [{ name: "f".repeat(90), type: "int", doc: "A field." }],
  });
  await call("POST", "/requests", {
    subject: `${topic}-value`,
    environment,
    schema,
    remarks: topic,
  });
  const page = await signIn("admin");
  const spilling = [];
  for await (const path of crawl(page)) {
    for (const width of [375, 1440]) {
      await page.setViewportSize({ width, height: 700 });
      const boxes = page.locator("html, .card, .table:not(.matrix), .flow .node");
      const spills = await boxes.evaluateAll((all) =>
        all
          .filter((box) => box.scrollWidth > box.clientWidth + 1)
          .map((box) => box.getAttribute("class") ?? "page"),
      );
      spilling.push(...spills.map((box) => `${path.replace(topic, "topic")} at ${width}: ${box}`));
    }
  }
  expect(spilling).toEqual([]);
});

test("one change in a schema of 2,000 lines makes a short review", async ({ world }) => {
  test.slow();
  const wide = (changed: string) => {
    const fields = Array.from({ length: 400 }, (_, number) => ({
      name: `field_${number}`,
      type: number === 300 ? changed : "int",
      doc: "A field.",
    }));
    // On one line, since `fill` types line by line. The review lays it out.
    return JSON.stringify({ type: "record", name: "Wide", fields });
  };
  const { signIn } = await world.openShop();
  const [developer, owner] = [await signIn("developer"), await signIn("owner")];
  await requestSchema(developer, wide("int"));
  await approve(owner, "DEV", 1);
  await requestSchema(developer, wide("long"));
  await openReview(owner);
  await expect(owner.locator(".diff .added")).toHaveText(/1507 \+\s*"type": "long",/);
  expect(await owner.evaluate(() => document.documentElement.scrollHeight)).toBeLessThan(2000);
});

test("a topic says who reads each field, unless nobody consumes it", async ({ world }) => {
  const page = await demoAs(world, "Topic owner");
  await page.goto("/topics/orders.placed");
  await expect(page.getByRole("row", { name: "placed_at Analytics" })).toBeVisible();
  await page.goto("/topics/warehouse.north.stock");
  await expect(heading(page, "Flow")).toBeVisible();
  await expect(heading(page, /^Who reads what/)).toBeHidden();
});
