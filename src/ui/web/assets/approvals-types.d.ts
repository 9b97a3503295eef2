// What the routes of the Approvals view take and give.

export type ApprovalRoutes = {
  queue: { takes: { revision: string | null } & Wish; gives: Queue };
  answer: { takes: { id: string; fingerprint: string; attempt: string } & Answer; gives: Receipt };
  outcome: { takes: { attempt: string; run: string }; gives: Receipt | null };
  browsers: { takes: object; gives: Browser[] };
  unpair: { takes: { id: string }; gives: null };
};

export type Wish = { search: string; most: number; chosen: string | null; known: string[] };
/** It has no listing if nothing has changed. */
export type Queue = { run: string; revision: string; now: number; settling: number; listing: Listing | null };
export type Listing = { cards: Entry[]; unlisted: Entry | null; more: number; total: number };
/** Of a card that the page knows, only what can change is sent. */
export type Entry = Card | { key: string; live: boolean };

export type Card = {
  /** Names one asking of the request. */
  key: string;
  id: string;
  fingerprint: string;
  /** Stays the same when the agent retries or the policy changes. */
  subject: string;
  live: boolean;
  agent: string | null;
  headline: string;
  preview: Block[];
  facts: { label: string; text: string; weighty: boolean }[];
  hasSession: boolean;
  denialLasts: string;
  alwaysHeading: string;
  always: { offers: Offer[] } | { unavailable: string };
  asked: number;
  deadline: number;
};

export type Breadth = { width: "command" | "subcommand" | "program"; everywhere: boolean; confined: boolean };
export type Offer = Breadth & { label: string; covers: string; rules: string };

export type Answer =
  | { answer: "once" | "session" }
  | ({ answer: "always" } & Breadth)
  | { answer: "deny" | "never"; message: string | null };

export type Receipt = { text: string; isWarning: boolean };
export type Browser = { id: string; name: string; lastVisit: number };

export type Block = { title: string | null; note: string | null; lines: Line[] };
export type Line = { kind: "plain" | "kept" | "removed" | "added" | "remark"; segments: Segment[] };
export type Segment = { text: string; marked: boolean };
