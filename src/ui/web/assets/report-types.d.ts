// What the routes of the Report view take and give. Times here are in ISO 8601, as in `vetsh report --json`.

export type ReportRoutes = {
  report: { takes: { since: string }; gives: ShownReport };
  undo: {
    takes: { since: string; project: string; key: string };
    gives: { count: number; left: string[]; wayBack: string | null };
  };
};

/** A list, of which a long one comes without its end. */
export type Some<Item> = { first: Item[]; length: number };

export type ShownReport = { report: Report; deleted: Some<Undoable>; overwritten: Some<Undoable>; home: string };

export type Report = {
  since: string;
  until: string;
  totals: Record<"ran" | "waiting" | "refused" | "stopped" | "deleted" | "overwritten" | "delegated", number>;
  waiting: Some<Happening & { id: string; agent: string | null; rule: string }>;
  refused: Some<ReportGroup>;
  stopped: Some<ReportGroup>;
  ran: Record<"projects" | "programs" | "tools", Some<{ name: string; count: number }>> & {
    notable: Some<ReportGroup>;
  };
};

export type Happening = { request: string; project: string; count: number; time: string };

export type ReportGroup = {
  what: string;
  rule: string | null;
  count: number;
  entries: Some<Happening & { attempt?: string; reason?: string }>;
};

export type Undoable = { key: string; lost: Happening & { deleted: Some<string>; overwritten: Some<string> } };
