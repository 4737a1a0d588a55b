import { execFile } from "node:child_process";
import { resolve } from "node:path";
import { promisify } from "node:util";

import { expect, type Page } from "@playwright/test";

import { runCommand } from "./processes";
import { checkUntil, press } from "./steps";
import type { World } from "./world";

export interface Outcome {
  order?: unknown;
  status?: number;
  error?: string;
}

/** Writes and reads one order with the serializers of confluent-kafka. */
export async function inPython(job: {
  format: string;
  topic: string;
  producer: object;
  consumer: object;
  settings?: object;
}): Promise<Outcome> {
  const python = process.env.COUNTERSIGN_TEST_PYTHON;
  if (!python) {
    throw new Error("Set COUNTERSIGN_TEST_PYTHON to a Python that has clients/requirements.txt.");
  }
  const running = promisify(execFile)(python, [resolve("clients/serializers.py")]);
  running.child.stdin?.end(JSON.stringify({ settings: {}, ...job }));
  return JSON.parse((await running).stdout) as Outcome;
}

/** A shop in which `developer` leads Orders and `reader` leads Billing, each with a service token. */
export async function openShopWithClients(world: World) {
  const shop = await world.openShop();
  await shop.call("POST", "/teams", { name: "Billing" });
  const reader = await shop.join("reader", "Billing");
  const serviceToken = async (lead: string, team: string) => {
    await shop.call("PUT", `/teams/${team}/members/${lead}`, { role: "lead" });
    const reply = await fetch(`${shop.app.url}/api/v1/tokens`, {
      method: "POST",
      headers: {
        Authorization: `Bearer ${runCommand(world.folder, ["admin", "create-token", lead])}`,
      },
      body: JSON.stringify({ name: "checkout", days: 1, team }),
    });
    return ((await reply.json()) as { token: string }).token;
  };
  const tokens = {
    orders: await serviceToken("developer", "Orders"),
    billing: await serviceToken("reader", "Billing"),
  };
  return { ...shop, reader, tokens, gateway: `${shop.app.url}/registry/DEV` };
}

/** Follows the link in a client's error, and approves what it leads to. */
export async function approveLinked(owner: Page, error = "", shows = ""): Promise<void> {
  const link = /http\S+\/requests\/\d+/.exec(error)?.[0];
  expect(link, error).toBeDefined();
  await owner.goto(link ?? "");
  await expect(owner.getByRole("main")).toContainText(shows);
  await press(owner, "Approve");
  await checkUntil(owner, "Published to DEV as version 1");
}
