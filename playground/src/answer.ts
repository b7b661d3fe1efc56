/** What the engine answers. engine/src/answer.rs has the same types, and says what each field means. */

import type { StageName } from "./scenario.ts";

export interface Answer {
  liveProblems: Problem[];
  isSaved: boolean;
  refused: boolean[];
  targets: string[];
  target: string;
  trials: Trial[];
  kept: number;
  before: Line[];
  lastApplied: string;
  requests: Sent[];
  stages: Stage[];
  notes: string[];
  stored: string;
  script: string;
}

export interface Trial {
  command: string;
  actions: string[];
  isRefused: boolean;
  problems: Problem[];
  changes: Row[];
}

export interface Sent {
  method: string;
  url: string;
  contentType: string;
  body: string;
}

export interface Stage {
  name: StageName;
  progress: "passed" | "refused" | "unreached";
  changes: Row[];
  lines: Line[];
}

export interface Row {
  path: string;
  fullPath: string;
  op: "add" | "remove" | "replace" | "reorder" | "keep" | "drift";
  before: string | null;
  after: string | null;
  cause: string;
  isLost: boolean;
}

export interface Line {
  text: string;
  mark: "same" | "added" | "removed" | "lost";
  owners: string[];
  isDefault: boolean;
}

export interface Problem {
  isError: boolean;
  message: string;
  advice: string[];
  command: string | null;
  places: Place[];
}

export interface Place {
  file: string;
  line: number;
  column: number;
  label: string;
}

/** What the worker says: that it is ready, an answer, or why it has none and must be replaced. */
export type Reply = { releases: string[] } | { answer: string } | { failure: string };
