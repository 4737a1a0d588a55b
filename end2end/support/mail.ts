import type { AddressInfo } from "node:net";
import { join } from "node:path";

import { expect } from "@playwright/test";
import { type ParsedMail, simpleParser } from "mailparser";
import { SMTPServer } from "smtp-server";

import { makeIdentity } from "./sites";

export const SMTP_PASSWORD = "smtp-s3cret";

export type Security = "tls" | "starttls" | "none";

interface Offer {
  to: string;
  mail: ParsedMail;
  accepted: boolean;
}

/** A real SMTP server that insists on a password, and on TLS if it has that. */
export class MailServer {
  readonly offers: Offer[] = [];
  /** The SMTP code with which to refuse a mail, if any. */
  refusal: (offer: Offer) => number | undefined = () => undefined;
  /** The password that it takes, and those that it was sent. */
  password = SMTP_PASSWORD;
  readonly passwordsSent: string[] = [];
  url = "";
  readonly certificate: string;
  private readonly server: SMTPServer;

  constructor(
    folder: string,
    private readonly security: Security,
  ) {
    this.certificate = join(folder, "smtp.pem");
    this.server = new SMTPServer({
      secure: security === "tls",
      ...makeIdentity(folder, "smtp"),
      disableReverseLookup: true,
      closeTimeout: 100,
      disabledCommands: security === "none" ? ["STARTTLS"] : [],
      onAuth: ({ password }, _, done) => {
        this.passwordsSent.push(password ?? "");
        if (password === this.password) done(null, { user: "mailer" });
        else done(new Error("Wrong password"));
      },
      onData: (stream, session, done) =>
        simpleParser(stream, (error: Error | null, mail) => {
          const offer = { to: session.envelope.rcptTo[0]?.address ?? "", mail, accepted: false };
          const responseCode = this.refusal(offer);
          this.offers.push({ ...offer, accepted: !responseCode });
          done(responseCode ? Object.assign(new Error("Not this time"), { responseCode }) : error);
        }),
    });
    // Countersign is killed at the end of a test, perhaps in the middle of a mail.
    this.server.on("error", () => undefined);
  }

  async start(): Promise<this> {
    await new Promise<void>((ready) => this.server.listen(0, "127.0.0.1", ready));
    const address = `mailer:${SMTP_PASSWORD}@localhost:${(this.server.server.address() as AddressInfo).port}`;
    const urls = {
      tls: `smtps://${address}`,
      starttls: `smtp://${address}?tls=required`,
      none: `smtp://${address}`,
    };
    this.url = urls[this.security];
    return this;
  }

  /** Waits for a mail to `<name>@shop.example`. */
  async received(name: string, subject: string): Promise<ParsedMail & { link: string }> {
    const find = () =>
      this.offers.find(
        ({ to, mail, accepted }) =>
          accepted && to === `${name}@shop.example` && mail.subject?.includes(subject),
      )?.mail;
    await expect.poll(find, { message: `a mail to ${name}: ${subject}` }).toBeDefined();
    const mail = find() as ParsedMail;
    return { ...mail, link: /(http\S+)\s*$/.exec(mail.text ?? "")?.[1] ?? "" };
  }

  stop(): Promise<void> {
    return new Promise((closed) => this.server.close(closed));
  }
}
