import { defineConfig } from "@playwright/test";

export default defineConfig({
  testDir: process.env.COUNTERSIGN_BENCH ? "benches" : "tests",
  // Each test starts servers of its own.
  fullyParallel: true,
  workers: 2,
  timeout: 120_000,
  expect: { timeout: 20_000 },
  forbidOnly: Boolean(process.env.CI),
  reporter: "list",
  use: {
    actionTimeout: 20_000,
    launchOptions: { executablePath: process.env.CHROMIUM },
    screenshot: "only-on-failure",
  },
});
