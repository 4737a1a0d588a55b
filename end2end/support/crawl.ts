import { expect, type Page } from "@playwright/test";

const kind = (path: string): string =>
  path
    .replace(/\?.*/, "")
    .replace(/(topics|subjects|shared|teams|users|environments|level)\/[^/]+/g, "$1")
    .replace(/\d+/g, "");

/** Follows links from the dashboard, and stops at one page of each kind, or at `everyPage`. */
export async function* crawl(page: Page, everyPage = false): AsyncGenerator<string> {
  const paths = new Map([["/", "/"]]);
  for (const path of paths.values()) {
    expect((await page.goto(path))?.status(), path).toBe(200);
    const links = await page
      .locator("a[href^='/']:not([download], [href$='/download'])")
      .evaluateAll((all) => all.map((link) => link.getAttribute("href") ?? ""));
    for (const link of links) {
      const key = everyPage ? link.replace(/\?.*/, "") : kind(link);
      if (!paths.has(key)) paths.set(key, link);
    }
    yield path;
  }
  expect(paths.size).toBeGreaterThan(15);
}
