// Devices on serial lines, as part of the hub's link. Each message or piece is one SLIP packet (RFC 1055).

import { execFileSync } from "node:child_process";
import { closeSync, constants, openSync } from "node:fs";
import { ReadStream } from "node:tty";
import type { OnNotice } from "../runtime/notice.ts";
import type { Link } from "../sync/link.ts";
import { topicOf } from "../sync/topics.ts";
import type { Config } from "./config/shape.ts";
import { SERIAL_BYTES_MAX, SERIAL_RETRY_MS } from "./limits.ts";

type Port = Config["serial"][0];

const [END, ESCAPE, ESCAPED_END, ESCAPED_ESCAPE] = [0xc0, 0xdb, 0xdc, 0xdd];

/** The first END closes whatever noise came before. */
function encodePacket(bytes: Uint8Array): Uint8Array {
  const escaped = [...bytes].flatMap((byte) =>
    byte === END ? [ESCAPE, ESCAPED_END] : byte === ESCAPE ? [ESCAPE, ESCAPED_ESCAPE] : byte,
  );
  return Uint8Array.from([END, ...escaped, END]);
}

function packetReader(take: (packet: Uint8Array) => void): (chunk: Uint8Array) => void {
  const bytes: number[] = [];
  let isEscaped = false;
  return (chunk) => {
    for (const byte of chunk) {
      if (byte === END && bytes.length) take(Uint8Array.from(bytes.splice(0)));
      else if (byte !== END && byte !== ESCAPE && bytes.length < SERIAL_BYTES_MAX) {
        bytes.push(!isEscaped ? byte : byte === ESCAPED_END ? END : ESCAPE);
      }
      isEscaped = byte === ESCAPE;
    }
  };
}

function openLine({ path, baud }: Port): ReadStream {
  const file = openSync(path, constants.O_RDWR | constants.O_NOCTTY | constants.O_NONBLOCK);
  try {
    execFileSync("stty", [String(baud), "raw", "-echo", "cs8", "-parenb", "clocal"], {
      stdio: [file, "ignore", "pipe"],
    });
    const line = new ReadStream(file, { writable: true });
    // The stream opens the line anew where it can, and then leaves this descriptor to us.
    const isReopened = (line as unknown as { _handle: { fd: number } })._handle.fd !== file;
    if (isReopened) closeSync(file);
    return line;
  } catch (error) {
    closeSync(file);
    throw error;
  }
}

/** Keeps a line open, through unplugging and plugging in. */
function attach(
  port: Port,
  take: (message: Uint8Array) => void,
  onNotice: OnNotice,
): { write(bytes: Uint8Array): boolean; close(): void } {
  let line: ReadStream | undefined;
  let timer: NodeJS.Timeout | undefined;
  const fail = ({ message }: Error): void =>
    onNotice({ kind: "failure", cause: "serial", subject: port.path, reason: message });
  function retry(): void {
    line = undefined;
    timer = setTimeout(open, SERIAL_RETRY_MS);
  }
  function open(): void {
    const read = packetReader(take);
    try {
      line = openLine(port).on("data", read).on("error", fail).on("close", retry);
      line.on("end", line.destroy);
    } catch (error) {
      fail(error as Error);
      retry();
    }
  }
  open();
  return {
    write: (bytes) => line !== undefined && !line.writableNeedDrain && (line.write(encodePacket(bytes)) || true),
    close(): void {
      clearTimeout(timer);
      line?.off("close", retry).destroy();
    },
  };
}

/** The bus, with these devices' topics going over their lines. Only a hub may subscribe to it. */
export function withSerial(bus: Link, ports: Port[], onNotice: OnNotice): Link & { close(): void } {
  const lines = new Map<string, ReturnType<typeof attach>>();
  return {
    publish: (topic, payload) => lines.get(topic)?.write(payload) ?? bus.publish(topic, payload),
    subscribe(filter, onMessage, onReady): void {
      for (const port of ports) {
        const take = (message: Uint8Array): void => onMessage(topicOf(port.device, "up"), message);
        lines.set(topicOf(port.device, "down"), attach(port, take, onNotice));
      }
      bus.subscribe(filter, onMessage, onReady);
    },
    close(): void {
      for (const line of lines.values()) line.close();
    },
  };
}
