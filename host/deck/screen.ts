import type { SignedIn } from "../server/api/answers.ts";

export type EntityId = { world: string; entity: string };

export interface Screen {
  element: HTMLElement;
  title: string;
  /** Called each second with the worlds that have changed, or with none if any may have. */
  refresh(changed?: string[]): void;
  close?(): void;
}

export const mayWrite = ({ role }: SignedIn): boolean => role !== "viewer";
