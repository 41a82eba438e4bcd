// Reads and writes the cells of an input, which abi/inputs.ts lays out.

import { CELL_BYTES } from "../abi/inputs";

export function symbolOf(cell: usize): u32 {
  return load<u16>(cell);
}

export function formOf(cell: usize): u32 {
  return load<u8>(cell, 4);
}

export function wordOf(cell: usize): i64 {
  return load<i64>(cell, 8);
}

export function entityOf(head: usize): u32 {
  return load<u32>(head, 4) >>> 8;
}

export function endOf(head: usize): usize {
  return head + CELL_BYTES * (1 + <usize>load<u16>(head, 2));
}

export function setVerdict(cell: usize, verdict: u32): void {
  store<u16>(cell, verdict, 2);
}

export function setWordOf(cell: usize, value: i64): void {
  store<i64>(cell, value, 8);
}

export function setEntity(head: usize, index: u32): void {
  store<u32>(head, index << 8, 4);
}
