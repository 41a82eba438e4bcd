// A Modbus TCP connection, which all the units at one address share. One request is out at a time, as many devices
// and all serial lines behind gateways take no more.

import { connect, type Socket } from "node:net";
import { SerialQueue } from "../../../base/serial-queue.ts";
import { UNANSWERED_MAX, UNREACHABLE_MS_MAX } from "../limits.ts";
import { isBit, type ModbusPoint, type ModbusTable } from "./points.ts";

/** Transaction, protocol and length, and then the unit, which the length counts. */
const HEAD_BYTES = 7;
const LENGTH_MAX = 254;
const EXCEPTION_BIT = 0x80;

const READS: Record<ModbusTable, number> = { coil: 1, discrete: 2, holding: 3, input: 4 };

const EXCEPTIONS: Record<number, string> = {
  1: "it does not have that function",
  2: "it has no such address. Addresses count from 0, so a manual's 40001 is holding: 0",
  3: "it does not take that value or that many",
  4: "it has failed",
  5: "it needs more time",
  6: "it is busy",
  10: "its gateway has no path to it",
  11: "it does not answer its gateway",
};

/** The device has answered, but not with what was asked. */
export class ModbusException extends Error {
  readonly code: number;

  constructor(code: number) {
    super(`exception ${code}${EXCEPTIONS[code] ? `: ${EXCEPTIONS[code]}` : ""}`);
    this.code = code;
  }
}

export interface ModbusUnit {
  id: number;
  timeoutMs: number;
}

function requestOf(code: number, address: number, word: number, ...rest: number[]): Buffer {
  return Buffer.from([code, address >> 8, address & 255, word >> 8, word & 255, ...rest]);
}

export class ModbusConnection {
  /** Counts the connections that have ended. A device may have restarted with each. */
  disconnects = 0;
  private readonly address: { host: string; port: number };
  private socket: Socket | undefined;
  private readonly requests = new SerialQueue();
  private transaction = 0;
  private settle: ((response: Buffer | Error) => void) | undefined;
  private unanswered = 0;
  private isClosed = false;

  constructor(address: { host: string; port: number }) {
    this.address = address;
  }

  private connect(): Socket {
    const socket = connect({
      ...this.address,
      noDelay: true,
      keepAlive: true,
      keepAliveInitialDelay: UNREACHABLE_MS_MAX,
    });
    let bytes: Buffer = Buffer.alloc(0);
    socket.on("data", (chunk: Buffer) => {
      bytes = bytes.length ? Buffer.concat([bytes, chunk]) : chunk;
      while (bytes.length >= HEAD_BYTES) {
        const length = bytes.readUInt16BE(4);
        if (bytes.readUInt16BE(2) !== 0 || length < 3 || length > LENGTH_MAX)
          return this.drop(socket, "its answer is not Modbus TCP. A converter may be set to pass RTU through");
        if (bytes.length < 6 + length) return;
        // Any other is the late answer to a request that was given up.
        if (bytes.readUInt16BE(0) === this.transaction) this.settle?.(bytes.subarray(HEAD_BYTES, 6 + length));
        bytes = bytes.subarray(6 + length);
      }
    });
    socket.on("error", ({ code }: NodeJS.ErrnoException) => this.drop(socket, `no connection (${code})`));
    return socket.on("end", () => this.drop(socket, "it closed the connection"));
  }

  private drop(socket: Socket, reason: string): void {
    socket.destroy();
    if (socket !== this.socket) return;
    this.socket = undefined;
    this.unanswered = 0;
    this.disconnects++;
    this.settle?.(new Error(reason));
  }

  private transact({ id, timeoutMs }: ModbusUnit, request: Buffer): Promise<Buffer> {
    return new Promise((resolve, reject) => {
      if (this.isClosed) return reject(new Error("the server is stopping"));
      this.socket ??= this.connect();
      const { socket } = this;
      const timer = setTimeout(() => {
        const reason = `no answer within ${timeoutMs} ms`;
        if (socket.connecting || ++this.unanswered >= UNANSWERED_MAX) this.drop(socket, reason);
        else this.settle!(new Error(reason));
      }, timeoutMs);
      this.settle = (response): void => {
        clearTimeout(timer);
        this.settle = undefined;
        if (response instanceof Error) reject(response);
        else {
          this.unanswered = 0;
          if (response[0] === request[0]) resolve(response);
          else if (response[0] === request[0] + EXCEPTION_BIT) reject(new ModbusException(response[1]));
          else reject(new Error("its answer has another function code"));
        }
      };
      this.transaction = (this.transaction + 1) & 0xffff;
      const head = Buffer.from([this.transaction >> 8, this.transaction & 255, 0, 0, 0, request.length + 1, id]);
      socket.write(Buffer.concat([head, request]));
    });
  }

  private request(unit: ModbusUnit, request: Buffer): Promise<Buffer> {
    return this.requests.run(() => this.transact(unit, request));
  }

  async read(unit: ModbusUnit, table: ModbusTable, address: number, size: number): Promise<Buffer> {
    const response = await this.request(unit, requestOf(READS[table], address, size));
    const bytes = isBit(table) ? Math.ceil(size / 8) : 2 * size;
    if (response[1] !== bytes || response.length !== 2 + bytes) throw new Error("its answer has the wrong length");
    return response.subarray(2);
  }

  /** With functions 5 and 6 where they will do, unless the device takes only 15 and 16. */
  async write(
    unit: ModbusUnit,
    { table, address, size }: ModbusPoint,
    bytes: Buffer,
    isMultiple: boolean,
  ): Promise<void> {
    const isCoil = table === "coil";
    const request =
      isMultiple || size > 1
        ? requestOf(isCoil ? 15 : 16, address, size, bytes.length, ...bytes)
        : requestOf(isCoil ? 5 : 6, address, isCoil ? bytes[0] * 0xff00 : bytes.readUInt16BE());
    const response = await this.request(unit, request);
    if (!response.subarray(0, 3).equals(request.subarray(0, 3))) throw new Error("it confirmed another address");
  }

  close(): void {
    this.isClosed = true;
    if (this.socket) this.drop(this.socket, "the server is stopping");
  }
}
