import { expect } from "@playwright/test";

import {
  approve,
  field,
  heading,
  openRequestForm,
  ORDER_BREAKING,
  ORDER_V1,
  press,
  requestSchema,
} from "../support/steps";
import { test } from "../support/world";

for (const javaScriptEnabled of [true, false]) {
  test.describe(javaScriptEnabled ? "with script" : "without script", () => {
    test.use({ javaScriptEnabled });

    test("samples become a draft, and a breaking change is fixed with one button", async ({
      world,
    }) => {
      const shop = await world.openShop();
      const [page, owner] = [await shop.signIn("developer"), await shop.signIn("owner")];
      const type = async (text: string) => {
        if (javaScriptEnabled) await page.locator("#backdrop.coloured").waitFor();
        await field(page, "Schema").fill(text);
        if (!javaScriptEnabled) await press(page, "Validate");
      };
      await openRequestForm(page);
      await type('{"id": "a"}\n{"id": "b", "note": "<b>c</b>"}');
      await press(page, "Draft Avro");
      await expect(field(page, "Schema")).toHaveValue(
        /"name": "note",\s+"type": \["null", "string"\]/,
      );
      await expect(page.getByText("id, note have no doc")).toBeVisible();
      await press(page, "Submit");
      await approve(owner, "DEV", 1);

      await openRequestForm(page);
      await type(JSON.stringify(JSON.parse(ORDER_BREAKING.replace("Order", "Orders"))));
      await press(page, 'Add "default": 0');
      await expect(field(page, "Schema")).toHaveValue(/"type":"long", "default": 0/);
      await press(page, "Format the text");
      await expect(field(page, "Schema")).toHaveValue(/\n {6}"default": 0\n/);
      await press(page, "Submit");
      await expect(heading(page, "2 safe changes.")).toBeVisible();
    });
  });
}

test("the verdict follows the typing, marks the line at fault, and a fix can be undone", async ({
  world,
}) => {
  const shop = await world.openShop();
  const page = await shop.signIn("developer");
  await requestSchema(page, ORDER_V1);
  await approve(await shop.signIn("owner"), "DEV", 1);
  await openRequestForm(page);
  const [verdict, schema] = [field(page, "Verdict as you type"), field(page, "Schema")];
  await expect(page.locator("#backdrop .key").first()).toHaveText('"type"');

  await schema.fill(ORDER_V1.replace('"string"', '"<img src=x>"'));
  await expect(verdict).toContainText("Line 7, column 15: Unknown type <img src=x>");
  await expect(page.locator("#backdrop .fault")).toHaveText('"type": "<img src=x>"');

  const renamed = ORDER_V1.replace('"id"', '"ID"');
  await schema.fill(renamed);
  await expect(verdict).toContainText("1 breaking change");
  await press(page, "Add the alias id");
  await expect(verdict).toContainText("1 risky change");
  await page.keyboard.press("ControlOrMeta+z");
  await expect(schema).toHaveValue(renamed);
  await expect(page.locator("#backdrop > [data-line]")).toHaveText(renamed.split("\n"));
});

test("a long schema is formatted at once, and not typed line by line", async ({ world }) => {
  const page = await (await world.openShop()).signIn("developer");
  await openRequestForm(page);
  const fields = Array.from({ length: 200 }, (_, number) => ({ name: `f${number}`, type: "int" }));
  await field(page, "Schema").fill(JSON.stringify({ type: "record", name: "Wide", fields }));
  await expect(page.getByText(/f0, f1.* have no doc/)).toBeVisible();
  const edits = await field(page, "Schema").evaluateHandle((area) => {
    const seen = { count: 0 };
    area.addEventListener("input", () => seen.count++);
    return seen;
  });
  await press(page, "Format the text");
  await expect(field(page, "Schema")).toHaveValue(/"name": "f199",\n/);
  expect(await edits.evaluate(({ count }) => count)).toBe(0);
});

test("the colours stay under their text wherever a long schema is scrolled to", async ({
  world,
}) => {
  const page = await (await world.openShop()).signIn("developer");
  await page.goto("/subjects/orders-value/request");
  await page.locator("#backdrop.coloured").waitFor();
  const lines = Array.from({ length: 300 }, (_, index) => `line ${index + 1}`);
  const text = ["/*", ...lines.slice(1, 200), "*/ " + "wide ".repeat(200), ...lines.slice(201)];
  const area = page.getByLabel("Schema", { exact: true });
  await area.fill(text.join("\n"));

  for (const [top, number, comments] of [
    [2007, 105, 1],
    [99_999, 300, 0],
  ] as const) {
    await area.evaluate((area, top) => area.scrollTo(55, top), top);
    const line = page.locator(`#backdrop [data-line="${number}"]`);
    await expect(line).toHaveText(`line ${number}`);
    await expect(line.locator(".comment")).toHaveCount(comments);
    const offsets = await area.evaluate((area, number) => {
      const backdrop = document.querySelector("#backdrop");
      const shown = backdrop?.querySelector(`[data-line="${number}"]`)?.getBoundingClientRect();
      const inset = area.clientTop + parseFloat(getComputedStyle(area).paddingTop);
      const top = area.getBoundingClientRect().top + inset + (number - 1) * 20 - area.scrollTop;
      return [Math.abs(Math.round((shown?.top ?? NaN) - top)), backdrop?.scrollLeft];
    }, number);
    expect(offsets).toEqual([0, 55]);
  }
});
