// What the routes in ../routes/approvals.rs take and give.

export type ApprovalRoutes = {
  queue: { takes: { revision: string | null }; gives: Queue };
  answer: { takes: { id: string; fingerprint: string } & Answer; gives: string };
};

export type Queue = { revision: string; now: number; settling: number; cards: Card[] };

export type Card = {
  key: string;
  id: string;
  fingerprint: string;
  live: boolean;
  agent: string | null;
  headline: string;
  preview: Block[];
  facts: { label: string; text: string; weighty: boolean }[];
  hasSession: boolean;
  alwaysHeading: string;
  always: { rules: string } | { unavailable: string };
  asked: number;
  deadline: number;
};

export type Answer = { answer: "once" | "session" | "always" } | { answer: "deny"; message: string | null };

export type Block = { title: string | null; note: string | null; lines: Line[] };
export type Line = { kind: "plain" | "kept" | "removed" | "added" | "remark"; segments: Segment[] };
export type Segment = { text: string; marked: boolean };
