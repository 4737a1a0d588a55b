import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

import {
  test as base,
  type Browser,
  type BrowserContext,
  type BrowserContextOptions,
  expect,
  type Page,
} from "@playwright/test";

import { MailServer, type Security } from "./mail";
import { runCommand, Server } from "./processes";

export const PASSWORD = "long enough";

/** The servers and browsers of one test. */
export class World {
  readonly folder = mkdtempSync(join(tmpdir(), "countersign-"));
  /** What any page threw, or was stopped from doing by the content security policy. */
  readonly complaints: string[] = [];
  private readonly running: { stop(): Promise<void> }[] = [];
  private readonly contexts: BrowserContext[] = [];

  constructor(private readonly browser: Browser) {}

  start(args: string[], env?: Record<string, string>): Promise<Server> {
    const server = new Server(this.folder, args, env);
    this.running.push(server);
    return server.start();
  }

  /** Stops it when the test ends. */
  keep<T extends { stop(): Promise<void> }>(server: T): T {
    this.running.push(server);
    return server;
  }

  /** An empty installation with a mail server and three empty registries. */
  async install(security: Security = "tls") {
    const mail = await new MailServer(this.folder, security).start();
    this.running.push(mail);
    const registry = (name: string) => this.start(["sandbox-registry", "--data-dir", name]);
    const [app, DEV, TST, PRD] = await Promise.all([
      this.start(["serve"], {
        COUNTERSIGN_SMTP_URL: mail.url,
        SSL_CERT_FILE: mail.certificate,
        COUNTERSIGN_WEBHOOK_ALLOW: "127.0.0.1/32",
      }),
      registry("dev"),
      registry("tst"),
      registry("prd"),
    ]);
    return { app, mail, registries: { DEV, TST, PRD } };
  }

  /** The same, with DEV → TST → PRD, and a topic `orders` that `developer` and `owner` own. */
  async openShop(security?: Security) {
    const shop = await this.install(security);
    const addUser = (name: string, ...flags: string[]) => {
      const email = ["--email", `${name}@shop.example`];
      runCommand(
        this.folder,
        ["admin", "create-user", name, ...email, "--password-stdin", ...flags],
        PASSWORD,
      );
    };
    addUser("admin", "--superadmin");
    addUser("developer");
    addUser("owner");
    /** Calls the API as that user. */
    const as = (name: string) => {
      const token = runCommand(this.folder, ["admin", "create-token", name]);
      return async (method: string, path: string, body?: unknown) => {
        const reply = await fetch(`${shop.app.url}/api/v1${path}`, {
          method,
          headers: { Authorization: `Bearer ${token}` },
          body: JSON.stringify(body),
        });
        const text = await reply.text();
        expect(reply.ok, text).toBe(true);
        return JSON.parse(text || "{}") as { id?: number; state?: string };
      };
    };
    const call = as("admin");
    let parent: string | undefined;
    for (const [name, { url }] of Object.entries(shop.registries)) {
      await call("POST", "/environments", {
        name,
        registry: { kind: "confluent", url },
        promotes_from: parent,
      });
      parent = name;
    }
    await call("POST", "/teams", { name: "Orders" });
    await call("PUT", "/teams/Orders/members/developer", { role: "member" });
    await call("PUT", "/teams/Orders/members/owner", { role: "lead" });
    await call("POST", "/topics", { name: "orders", team: "Orders" });

    const signIn = async (name: string, password = PASSWORD, options?: BrowserContextOptions) => {
      const page = await this.visitor(shop.app, options);
      await page.goto("/");
      await page.getByLabel("User name").fill(name);
      await page.getByLabel("Password").fill(password);
      await page.getByRole("button", { name: "Sign in" }).click();
      return page;
    };
    const join = async (name: string, team: string) => {
      addUser(name);
      await call("PUT", `/teams/${team}/members/${name}`, { role: "member" });
      return signIn(name);
    };
    const publish = async (schema: string, remarks = "") => {
      const request = { subject: "orders-value", environment: "DEV", schema, remarks };
      const { id } = await as("developer")("POST", "/requests", request);
      await as("owner")("POST", `/requests/${id}/approve`, { revision: 1 });
      await expect.poll(async () => (await call("GET", `/requests/${id}`)).state).toBe("published");
    };
    return { ...shop, call, as, signIn, join, publish };
  }

  /** A browser with cookies of its own. */
  async visitor(app: Server, options: BrowserContextOptions = {}): Promise<Page> {
    const context = await this.browser.newContext({ baseURL: app.url, ...options });
    this.contexts.push(context);
    context.on("weberror", (error) => this.complaints.push(error.error().message));
    context.on("console", (message) => {
      const isOurs =
        message.page()?.url().startsWith(app.url) &&
        !message.location().url.includes("//localhost");
      if (isOurs && message.text().includes("Content Security Policy"))
        this.complaints.push(message.text());
    });
    return context.newPage();
  }

  async end(): Promise<void> {
    for (const context of this.contexts) await context.close();
    for (const server of this.running.reverse()) await server.stop();
    rmSync(this.folder, { recursive: true });
  }
}

export const test = base.extend<{ world: World }>({
  world: async ({ browser }, use) => {
    const world = new World(browser);
    await use(world);
    await world.end();
    expect(world.complaints).toEqual([]);
  },
});
