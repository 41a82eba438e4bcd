// Devices on serial lines, as part of the hub's link. Each message or piece is one SLIP packet (RFC 1055).

import { SerialPort } from "serialport";
import { Retry } from "../base/retry.ts";
import type { OnNotice } from "../runtime/notice.ts";
import { type Link, systemClock } from "../sync/link.ts";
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

/** Keeps a line open, through unplugging and plugging in. Every setting is given, since a line keeps another program's. */
function attach(
  { path, baud }: Port,
  take: (message: Uint8Array) => void,
  onNotice: OnNotice,
): { write(bytes: Uint8Array): boolean; close(): void } {
  const format = { dataBits: 8, parity: "none", stopBits: 1, rtscts: false, xon: false, xoff: false } as const;
  const retry = new Retry(systemClock, SERIAL_RETRY_MS);
  let line: SerialPort;
  let isClosed = false;
  function fail(error?: Error | null): void {
    if (error) onNotice({ kind: "failure", cause: "serial", subject: path, reason: error.message });
    if (!line.isOpen) retry.schedule(open);
  }
  function open(): void {
    line = new SerialPort({ path, baudRate: baud, ...format });
    line.on("data", packetReader(take)).on("error", fail).on("close", fail);
    line.on("open", () => isClosed && line.close());
  }
  open();
  return {
    write: (bytes) => line.isOpen && !line.writableNeedDrain && (line.write(encodePacket(bytes)) || true),
    close(): void {
      isClosed = true;
      retry.stop();
      if (line.isOpen) line.close();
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
