import { SHUTDOWN_MS_MAX } from "./limits.ts";

/** Waits for a stopping bridge's last messages to go out, but only briefly, as its peer may be gone. */
export function waitBriefly(sending: Promise<unknown>): Promise<void> {
  return new Promise((resolve) => {
    const end = (): void => {
      clearTimeout(timer);
      resolve();
    };
    const timer = setTimeout(end, SHUTDOWN_MS_MAX);
    sending.then(end, end);
  });
}
