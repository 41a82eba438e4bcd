// Letters between a hub and its senders, for all that is not frames. A letter is authentic, and that is all: it may be
// lost, repeated, reordered or played again later. So each subject's letters are safe to repeat, or carry a nonce.

import { timingSafeEqual } from "node:crypto";
import { Malformed, Reader } from "../base/cbor-reader.ts";
import { OrixError } from "../base/errors.ts";
import { encodeCbor } from "../pack/cbor.ts";
import { TAG_BYTES } from "../world/abi.ts";
import type { Credentials } from "./credentials.ts";
import { enrolmentOf } from "./credentials.ts";
import { LETTER_BYTES_MAX } from "./limits.ts";
import type { Link } from "./link.ts";
import { macOf } from "./message.ts";
import { ALL_ASK, deviceOf, topicOf } from "./topics.ts";

type Way = "ask" | "tell";

/** A label for each way, so that a letter cannot be sent back to its writer. */
const LABELS = { ask: Buffer.from("Q"), tell: Buffer.from("T") };

export interface Letter {
  subject: string;
  /**
   * Whom it is for or from, as its reader names them. To a hub that is `GATEWAY`, `GATEWAY/LOG` or `DEVICE`;
   * to the sender it is `LOG`, or empty for the sender itself.
   */
  party: string;
  body: Uint8Array;
}

/** It may throw an OrixError, to refuse the letter. */
export type OnLetter = (letter: Letter) => void | Promise<void>;
export type OnMailError = (error: unknown, enrolment: string) => void;

export function writeLetter({ subject, party, body }: Letter, key: Uint8Array, way: Way): Uint8Array {
  const bytes = encodeCbor([subject, party, body]);
  if (bytes.length + TAG_BYTES > LETTER_BYTES_MAX)
    throw new OrixError(`A letter about ${subject} is longer than ${LETTER_BYTES_MAX} bytes. Send it in parts.`);
  return Buffer.concat([bytes, macOf(key, LABELS[way], bytes)]);
}

/** Nothing is parsed until its tag has been checked. */
export function readLetter(payload: Uint8Array, key: Uint8Array, way: Way): Letter {
  if (payload.length <= TAG_BYTES || payload.length > LETTER_BYTES_MAX) throw new Malformed("no letter has its length");
  const bytes = payload.subarray(0, -TAG_BYTES);
  if (!timingSafeEqual(payload.subarray(-TAG_BYTES), macOf(key, LABELS[way], bytes)))
    throw new Malformed("its tag is not under the sender's key");
  const reader = new Reader(bytes);
  reader.array(3);
  return { subject: reader.text(), party: reader.text(), body: reader.bytes() };
}

/** One end of the post: a hub's, towards all its senders, or a sender's, towards its hub. */
export interface Mail {
  /** By subject. A letter on any other goes to that of `"*"`, or is dropped. */
  readonly readers: Map<string, OnLetter>;
  /** Called each time that the link has come up. */
  readonly onReady: (() => void)[];
  /** False if the link is down, or the party is not enrolled. Nothing is queued. */
  send(letter: Letter): boolean;
}

function listen(
  link: Link,
  filter: string,
  open: (topic: string, payload: Uint8Array) => Letter | undefined,
  onError: (error: unknown, topic: string) => void,
): Omit<Mail, "send"> {
  const mail: Omit<Mail, "send"> = { readers: new Map(), onReady: [] };
  async function take(topic: string, payload: Uint8Array): Promise<void> {
    const letter = open(topic, payload);
    if (letter) await (mail.readers.get(letter.subject) ?? mail.readers.get("*"))?.(letter);
  }
  link.subscribe(
    filter,
    (topic, payload) => void take(topic, payload).catch((error) => onError(error, topic)),
    () => {
      for (const call of mail.onReady) call();
    },
  );
  return mail;
}

export function hubMail(link: Link, keyOf: (enrolment: string) => Uint8Array | undefined, onError: OnMailError): Mail {
  function open(topic: string, payload: Uint8Array): Letter | undefined {
    const name = deviceOf(topic, "ask");
    const key = name !== undefined && name === enrolmentOf(name) && keyOf(name);
    if (!key) return undefined;
    const letter = readLetter(payload, key, "ask");
    return { ...letter, party: letter.party ? `${name}/${letter.party}` : name };
  }
  return {
    ...listen(link, ALL_ASK, open, (error, topic) => onError(error, deviceOf(topic, "ask") ?? topic)),
    send(letter: Letter): boolean {
      const name = enrolmentOf(letter.party);
      const key = keyOf(name);
      const party = letter.party.slice(name.length + 1);
      return !!key && link.publish(topicOf(name, "tell"), writeLetter({ ...letter, party }, key, "tell"));
    },
  };
}

export function senderMail(link: Link, { name, key }: Credentials, onError: OnMailError): Mail {
  const open = (_topic: string, payload: Uint8Array): Letter => readLetter(payload, key, "tell");
  return {
    ...listen(link, topicOf(name, "tell"), open, (error) => onError(error, name)),
    send: (letter) => link.publish(topicOf(name, "ask"), writeLetter(letter, key, "ask")),
  };
}

/** A gateway passes on, under its own keys, the letters on subjects that it does not read itself. */
export function relayMail(above: Mail, below: Mail): void {
  above.readers.set("*", (letter) => void below.send(letter));
  below.readers.set("*", (letter) => void above.send(letter));
}
