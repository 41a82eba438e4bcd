// What a call returns. firmware-sim/c/orix.h explains each to the firmware's author.

export const OK: i32 = 0;
export const NOT_OPEN: i32 = -1;
export const BAD_CONFIG: i32 = -2;
export const OTHER_LOG: i32 = -3;
export const FLASH_FAILED: i32 = -4;
export const REFUSED: i32 = -5;
