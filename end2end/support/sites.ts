import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer, type RequestListener } from "node:http";
import * as https from "node:https";
import type { AddressInfo } from "node:net";
import { join } from "node:path";

export interface Identity {
  key: string;
  cert: string;
}

/** A self-signed certificate for localhost, which is also left at `${name}.pem` in `folder`. */
export function makeIdentity(folder: string, name: string): Identity {
  const [key, cert] = [join(folder, `${name}.key`), join(folder, `${name}.pem`)];
  const request = "req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN=localhost";
  const extensions =
    "-addext subjectAltName=DNS:localhost -addext basicConstraints=critical,CA:FALSE";
  const args = [...`${request} ${extensions}`.split(" "), "-keyout", key, "-out", cert];
  execFileSync("openssl", args, { stdio: "ignore" });
  return { key: readFileSync(key, "utf8"), cert: readFileSync(cert, "utf8") };
}

/** Starts a web server that is not ours, and returns its address. */
export async function otherSite(
  answer: RequestListener,
  tls?: https.ServerOptions,
): Promise<string> {
  const server = tls ? https.createServer(tls, answer) : createServer(answer);
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  const { port } = server.address() as AddressInfo;
  return `${tls ? "https://localhost" : "http://127.0.0.1"}:${port}`;
}
