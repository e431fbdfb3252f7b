// Generated from wsserver/protocol/spec.py and errors.py by `python -m tests.generate`. Do not edit.

import type * as results from "./results.js";

export const RELEASE = "0.3.0";
export const MAX_ROLLOUT_LABELS = 1000;
export const METHOD_NOT_FOUND = -32601;
export const ERROR_CODES = {
  InvalidArguments: -32602,
  InvalidPrompt: 4022,
  Unauthorized: 4001,
  Forbidden: 4003,
  Conflict: 4009,
  BreakingChange: 4012,
  Untested: 4028,
  ApprovalRequired: 4023,
  ModelError: 5002,
  LimitExceeded: 4013,
  Unavailable: 5003,
  TimedOut: 5004,
  ProtocolError: -32600,
  InternalError: -32603,
};

/** The calls that are sent again when the connection is lost before their reply. */
export const REPEATABLE = new Set([
  "prompts/get",
  "prompts/list",
  "completion/complete",
  "tools/list",
  "tools/call",
  "initialize",
  "ping",
  "server/discover",
  "notifications/initialized",
  "notifications/cancelled",
  "wsserver/authenticate",
  "wsserver/status",
  "wsserver/report",
  "wsserver/clients",
  "wsserver/rollout",
  "wsserver/stats",
  "wsserver/revisions",
  "wsserver/compare",
  "wsserver/pull",
  "wsserver/history",
  "wsserver/diff",
  "wsserver/ancestor",
  "wsserver/archived",
  "wsserver/source",
  "wsserver/partial",
  "wsserver/missing",
  "wsserver/changed",
  "wsserver/preview",
  "wsserver/edit",
  "wsserver/suites",
  "wsserver/cases",
  "wsserver/outcomes",
  "wsserver/comparison",
  "wsserver/upload",
  "wsserver/push",
  "wsserver/publish",
  "wsserver/publishFiles",
  "wsserver/promote",
  "wsserver/rollback",
  "wsserver/revert",
  "wsserver/pause",
  "wsserver/unlabel",
  "wsserver/archive",
  "wsserver/proposals",
  "wsserver/proposal",
  "wsserver/approve",
  "wsserver/reject",
]);

export const WRITE_PARAMS = {
  "wsserver/push": ["message", "revision", "accept", "allowBreaking", "skipTests", "overwrite", "dryRun", "diff", "plan", "writeId", "pulled", "folder", "place", "files", "prompts", "manifest", "label", "prefixes", "prune", "git"],
  "wsserver/publish": ["message", "revision", "accept", "allowBreaking", "skipTests", "overwrite", "dryRun", "diff", "plan", "writeId", "name", "label", "base", "preferLabel", "files", "text", "replaces", "fillFrom", "basedOn", "merged"],
  "wsserver/publishFiles": ["message", "revision", "accept", "allowBreaking", "skipTests", "overwrite", "dryRun", "diff", "plan", "writeId", "files", "label", "replaces", "fillFrom"],
  "wsserver/promote": ["message", "revision", "accept", "allowBreaking", "skipTests", "overwrite", "dryRun", "diff", "plan", "writeId", "from", "name", "label", "share", "ramp", "holdSeconds", "keys", "limits", "guard", "prune"],
  "wsserver/rollback": ["message", "revision", "accept", "allowBreaking", "skipTests", "overwrite", "dryRun", "diff", "plan", "writeId", "name", "label"],
  "wsserver/revert": ["message", "revision", "accept", "allowBreaking", "skipTests", "overwrite", "dryRun", "diff", "plan", "writeId", "target", "label", "prune"],
  "wsserver/pause": ["message", "revision", "accept", "allowBreaking", "skipTests", "overwrite", "dryRun", "diff", "plan", "writeId", "name", "label"],
  "wsserver/unlabel": ["message", "revision", "accept", "allowBreaking", "skipTests", "overwrite", "dryRun", "diff", "plan", "writeId", "name", "label"],
  "wsserver/archive": ["message", "revision", "accept", "allowBreaking", "skipTests", "overwrite", "dryRun", "diff", "plan", "writeId", "name"],
  "wsserver/approve": ["id", "message", "plan", "dryRun", "writeId"],
};

export type ResultOf = {
  "prompts/get": Record<string, any>;
  "prompts/list": Record<string, any>;
  "completion/complete": Record<string, any>;
  "tools/list": Record<string, any>;
  "tools/call": Record<string, any>;
  "initialize": Record<string, any>;
  "ping": Record<string, any>;
  "server/discover": Record<string, any>;
  "subscriptions/listen": Record<string, any>;
  "notifications/initialized": Record<string, any>;
  "notifications/cancelled": Record<string, any>;
  "wsserver/authenticate": results.Caller;
  "wsserver/status": results.Status;
  "wsserver/heartbeat": Record<string, any>;
  "wsserver/watch": Record<string, any>;
  "wsserver/acknowledge": Record<string, any>;
  "wsserver/report": results.Reported;
  "wsserver/clients": results.Clients;
  "wsserver/rollout": results.Rollout;
  "wsserver/stats": results.Stats;
  "wsserver/revisions": results.Revisions;
  "wsserver/compare": results.Comparison;
  "wsserver/pull": results.PullPage;
  "wsserver/history": results.History;
  "wsserver/diff": results.Diff;
  "wsserver/ancestor": results.Ancestor;
  "wsserver/archived": results.ArchivedPage;
  "wsserver/source": results.PromptSource;
  "wsserver/partial": results.PartialCopies;
  "wsserver/missing": results.Missing;
  "wsserver/changed": results.Changed;
  "wsserver/preview": results.Preview;
  "wsserver/edit": results.Edited;
  "wsserver/run": results.Answer;
  "wsserver/test": results.Verdict;
  "wsserver/suites": results.Suites;
  "wsserver/cases": results.Cases;
  "wsserver/outcomes": results.Outcomes;
  "wsserver/comparison": Record<string, any>;
  "wsserver/upload": Record<string, any>;
  "wsserver/push": results.Receipt;
  "wsserver/publish": results.Receipt;
  "wsserver/publishFiles": results.Receipt;
  "wsserver/promote": results.Receipt;
  "wsserver/rollback": results.Receipt;
  "wsserver/revert": results.Receipt;
  "wsserver/pause": results.Receipt;
  "wsserver/unlabel": results.Receipt;
  "wsserver/archive": results.Receipt;
  "wsserver/proposals": results.Proposals;
  "wsserver/proposal": results.Proposal;
  "wsserver/approve": results.Receipt;
  "wsserver/reject": results.Proposal;
};

/** What every write takes. A write refuses a param that it does not know. */
export type WriteParams = {
  /** Why, in up to 2,000 characters */
  message?: string;
  /** It is a conflict if a label involved has moved since this revision */
  revision?: number;
  /** The codes of the findings to go ahead with */
  accept?: Array<string>;
  /** Accepts `breaking` */
  allowBreaking?: boolean;
  /** Accepts `untested` */
  skipTests?: boolean;
  /** Accepts `undone`, `discards` and `further-back` */
  overwrite?: boolean;
  /** Check it and give the receipt, but change nothing */
  dryRun?: boolean;
  /** In a dry run: give the `diff` of the first 20 moves */
  diff?: boolean;
  /** From a dry run. It is a conflict to do anything else */
  plan?: string;
  /** A random string. If this token has written with it, the answer is that write's receipt, so a write whose reply was lost can be sent again */
  writeId?: string;
};

export type Draft = {
  /** The prompt */
  name: string;
  /** By default `production` */
  label?: string;
  /** A reference to the version being edited */
  base?: string;
  /** Take partials from what `label` serves, before those of `base` */
  preferLabel?: boolean;
  /** Up to 100 new or edited partials, by path. Only those that it uses count */
  files?: Record<string, string>;
  /** Its whole file */
  text: string;
};
