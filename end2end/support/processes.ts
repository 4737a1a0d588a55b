import { type ChildProcess, execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { resolve } from "node:path";

import { expect } from "@playwright/test";

const BINARY = process.env.COUNTERSIGN_BINARY ?? resolve("../target/debug/countersign");

export function runCommand(folder: string, args: string[], input = ""): string {
  return execFileSync(BINARY, args, { cwd: folder, env: {}, input, encoding: "utf8" }).trim();
}

/** The same, for a command that may fail. */
export function tryCommand(
  folder: string,
  args: string[],
): { status: number | null; stdout: string; stderr: string } {
  return spawnSync(BINARY, args, { cwd: folder, env: {}, encoding: "utf8" });
}

/** One of the binary's servers. It comes back at the same address after a stop. */
export class Server {
  url = "http://127.0.0.1:0";
  output = "";
  private child?: ChildProcess;

  constructor(
    private readonly folder: string,
    private readonly args: string[],
    private readonly env: Record<string, string> = {},
  ) {}

  async start(): Promise<this> {
    const args = [...this.args, "--listen", this.url.replace("http://", "")];
    this.output = "";
    this.child = spawn(BINARY, args, { cwd: this.folder, env: this.env });
    for (const stream of [this.child.stdout, this.child.stderr]) {
      stream?.on("data", (chunk: Buffer) => (this.output += chunk.toString()));
    }
    this.url = await this.printed(/listening on (http:\S+)\/\n/);
    return this;
  }

  async printed(pattern: RegExp): Promise<string> {
    // On a busy machine, a debug build takes long to fill the demo.
    await expect.poll(() => this.output, { intervals: [25], timeout: 60_000 }).toMatch(pattern);
    return pattern.exec(this.output)?.[1] ?? "";
  }

  async stop(): Promise<void> {
    if (this.child?.kill("SIGKILL")) await once(this.child, "exit");
    this.child = undefined;
  }
}

export async function register(registry: Server, subject: string, schema: string): Promise<void> {
  const reply = await fetch(`${registry.url}/subjects/${subject}/versions`, {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify({ schema }),
  });
  expect(reply.status).toBe(200);
}

/** The subject's latest schema, parsed, or nothing. */
export async function latestIn(registry: Server, subject: string): Promise<unknown> {
  const reply = await fetch(`${registry.url}/subjects/${subject}/versions/latest`);
  return reply.ok ? JSON.parse(((await reply.json()) as { schema: string }).schema) : undefined;
}
