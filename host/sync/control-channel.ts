// The control channel between a hub and its senders, for all that is not frames. Its messages are authenticated, but
// may be lost, repeated, reordered or replayed. So each subject's messages are safe to repeat, or carry a nonce.

import { Malformed, Reader } from "../base/cbor-reader.ts";
import { OrixError } from "../base/errors.ts";
import { encodeCbor } from "../pack/cbor.ts";
import { TAG_BYTES } from "../world/abi.ts";
import { type Credentials, enrolmentOf, isForwarded } from "./credentials.ts";
import { CONTROL_BYTES_MAX } from "./limits.ts";
import type { Link } from "./link.ts";
import { withoutTag, withTag } from "./message.ts";
import { ALL_CONTROL_UP, deviceOf, topicOf } from "./topics.ts";

type ControlDirection = "controlUp" | "controlDown";

/** Each direction has its own label, so that a message cannot be reflected to its sender. */
const LABELS = { controlUp: Buffer.from("Q"), controlDown: Buffer.from("T") };

export interface ControlMessage {
  subject: string;
  /**
   * Whom it is for or from, as its reader names them. To a hub that is `GATEWAY`, `GATEWAY/LOG` or `DEVICE`;
   * to the sender it is `LOG`, or empty for the sender itself.
   */
  party: string;
  body: Uint8Array;
}

/** It may throw an OrixError, to refuse the control message. */
export type ControlHandler = (message: ControlMessage) => void | Promise<void>;
export type OnControlError = (error: unknown, enrolment: string) => void;

export function writeControlMessage(
  { subject, party, body }: ControlMessage,
  key: Uint8Array,
  direction: ControlDirection,
): Uint8Array {
  const bytes = encodeCbor([subject, party, body]);
  if (bytes.length + TAG_BYTES > CONTROL_BYTES_MAX)
    throw new OrixError(
      `A control message about ${subject} is longer than ${CONTROL_BYTES_MAX} bytes. Send it in parts.`,
    );
  return withTag(bytes, key, LABELS[direction]);
}

export function readControlMessage(payload: Uint8Array, key: Uint8Array, direction: ControlDirection): ControlMessage {
  if (payload.length <= TAG_BYTES || payload.length > CONTROL_BYTES_MAX)
    throw new Malformed("no control message has its length");
  const bytes = withoutTag(payload, key, LABELS[direction]);
  if (!bytes) throw new Malformed("its tag is not under the sender's key");
  const reader = new Reader(bytes);
  reader.array(3);
  return { subject: reader.text(), party: reader.text(), body: reader.bytes() };
}

/** One end of the channel: a hub's, towards all its senders, or a sender's, towards its hub. */
export interface ControlChannel {
  /** By subject. A control message on any other goes to that of `"*"`, or is dropped. */
  readonly handlers: Map<string, ControlHandler>;
  /** Called each time that the link has come up. */
  readonly onReady: (() => void)[];
  /** False if the link is down, or the party is not enrolled. Nothing is queued. */
  send(message: ControlMessage): boolean;
}

function listen(
  link: Link,
  filter: string,
  open: (topic: string, payload: Uint8Array) => ControlMessage | undefined,
  onError: (error: unknown, topic: string) => void,
): Omit<ControlChannel, "send"> {
  const channel: Omit<ControlChannel, "send"> = { handlers: new Map(), onReady: [] };
  async function take(topic: string, payload: Uint8Array): Promise<void> {
    const message = open(topic, payload);
    if (message) await (channel.handlers.get(message.subject) ?? channel.handlers.get("*"))?.(message);
  }
  link.subscribe(
    filter,
    (topic, payload) => void take(topic, payload).catch((error) => onError(error, topic)),
    () => {
      for (const call of channel.onReady) call();
    },
  );
  return channel;
}

export function hubChannel(
  link: Link,
  keyOf: (enrolment: string) => Uint8Array | undefined,
  onError: OnControlError,
): ControlChannel {
  function open(topic: string, payload: Uint8Array): ControlMessage | undefined {
    const name = deviceOf(topic, "controlUp");
    const key = name !== undefined && !isForwarded(name) && keyOf(name);
    if (!key) return undefined;
    const message = readControlMessage(payload, key, "controlUp");
    return { ...message, party: message.party ? `${name}/${message.party}` : name };
  }
  return {
    ...listen(link, ALL_CONTROL_UP, open, (error, topic) => onError(error, deviceOf(topic, "controlUp") ?? topic)),
    send(message: ControlMessage): boolean {
      const name = enrolmentOf(message.party);
      const key = keyOf(name);
      const party = message.party.slice(name.length + 1);
      return (
        !!key &&
        link.publish(topicOf(name, "controlDown"), writeControlMessage({ ...message, party }, key, "controlDown"))
      );
    },
  };
}

export function senderChannel(link: Link, { name, key }: Credentials, onError: OnControlError): ControlChannel {
  const open = (_topic: string, payload: Uint8Array): ControlMessage => readControlMessage(payload, key, "controlDown");
  return {
    ...listen(link, topicOf(name, "controlDown"), open, (error) => onError(error, name)),
    send: (message) => link.publish(topicOf(name, "controlUp"), writeControlMessage(message, key, "controlUp")),
  };
}

/** A gateway passes on, under its own keys, the control messages on subjects that it does not read itself. */
export function relayChannels(above: ControlChannel, below: ControlChannel): void {
  above.handlers.set("*", (message) => void below.send(message));
  below.handlers.set("*", (message) => void above.send(message));
}
