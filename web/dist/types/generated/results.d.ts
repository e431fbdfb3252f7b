export type SourceKind = "folder" | "store" | "python";
/** Who the server takes the caller to be. */
export type Caller = {
    /** The token's name, or `local` or `anonymous` */
    name: string;
    /** `none`, `use`, `read`, `undo`, `write` or `promote` */
    scope: string;
};
/** A server, and the caller's access to it. */
export type Status = {
    /** The token's name, or `local` or `anonymous` */
    name: string;
    /** `none`, `use`, `read`, `undo`, `write` or `promote` */
    scope: string;
    /** The server's release */
    version: string;
    /** Where the prompts come from */
    source: "folder" | "store" | "python";
    /** With a store: whether its database answers */
    reachable?: boolean;
    /** The revision served */
    revision: number;
    /** The labels in use */
    labels: Array<string>;
    /** Whether the server has tokens */
    tokens: boolean;
    /** Why the scope is no wider */
    why?: string;
    /** The prompts that the token is confined to */
    prefixes?: Array<string>;
    /** For the scope `use`: the label that it is confined to */
    label?: string;
    /** When the token or the sign-in does */
    expires?: string;
    /** The patterns of the labels that take `promote` */
    protected: Array<string>;
    /** Those that it may call */
    models: Array<string>;
    /** Whether its policy requires tests. Not for `use` */
    requiresTests?: boolean;
    /** Whether it requires approval. Not for `use` */
    requiresApproval?: boolean;
    /** Each limit, by its name in Python */
    limits: Record<string, any>;
};
/** A file that differs. */
export type FileDiff = {
    /** From the folder's root */
    path: string;
    /** The hunks of a unified diff */
    diff: string;
};
export type CanaryEvent = "started" | "changed" | "completed" | "ended";
/** How a canary widens by itself. */
export type Ramp = {
    /** Its shares, in order. After the last, it completes */
    percents: Array<number>;
    /** The least time at each */
    holdSeconds: number;
    /** Whether it stays at its share until a person moves it */
    paused?: boolean;
};
/** What a move did to a canary. */
export type CanaryStep = {
    /** While it runs, `from` and `to` are both the base */
    event: "started" | "changed" | "completed" | "ended";
    /** The candidate. If it ended, this is also `from` */
    version: number;
    /** Its share of the keys, or the last that it had */
    percent: number;
    /** Whether the guard may end it */
    guard: boolean;
    /** If it has one */
    ramp?: Ramp;
    /** Those that were given, such as `score>-5%` */
    limits?: Array<string>;
    /** How many chosen keys have the candidate */
    keys?: number;
};
/** One label of one prompt, moved. */
export type Move = {
    /** The version before, if there was one */
    from?: number;
    /** The prompt */
    name: string;
    /** The label */
    label: string;
    /** The version after, unless the label was removed */
    to?: number;
    /** Whether this write made the version */
    created: boolean;
    /** If it is a step of a canary */
    canary?: CanaryStep;
    /** In a receipt: the version that a removed label had, as it is put back */
    last?: number;
    /** In a receipt: how callers could break */
    breaks?: Array<string>;
    /** In a receipt: why it is `untested` */
    untested?: string;
    /** If asked for: from `from`, `last` or nothing, to `to`. Absent for a removal, or if a version is damaged or the diff too large */
    diff?: Array<FileDiff>;
};
/** A label that a write leaves as it is, and that `prune` would remove. */
export type KeptLabel = {
    /** The prompt */
    name: string;
    /** The label */
    label: string;
    /** The version that it holds */
    version: number;
};
export type FindingCode = "breaking" | "untested" | "undone" | "discards" | "further-back" | "forbidden" | "conflict" | "canary" | "damaged" | "invalid-path" | "advice";
/** Something that a check on a write found. */
export type Finding = {
    /** What each means */
    code: "breaking" | "untested" | "undone" | "discards" | "further-back" | "forbidden" | "conflict" | "canary" | "damaged" | "invalid-path" | "advice";
    /** The prompt. Empty if it is about the whole write */
    name: string;
    /** The label. Empty if it is about none */
    label: string;
    /** For people. It does not repeat the prompt and the label */
    message: string;
};
/** What a write did, or in a dry run would do. */
export type Receipt = {
    /** The store's revision after the write */
    revision: number;
    /** Empty if there was nothing to change */
    changes: Array<Move>;
    /** Those accepted. A dry run always has the key */
    findings?: Array<Finding>;
    /** For a revert: the revision that it undoes */
    target?: number;
    /** The damaged versions that it wrote again, as `NAME@VERSION` */
    repaired?: Array<string>;
    /** What its author may not have meant */
    warnings?: Array<string>;
    /** What a promotion of all, or a revert, leaves */
    kept?: Array<KeptLabel>;
    /** In a dry run: names these moves, for the write to give */
    plan?: string;
    /** In a dry run: the write would be a proposal */
    needsApproval?: boolean;
    /** For an approval: the proposal */
    proposal?: number;
    /** The write with this `writeId` was made earlier. Its moves have no `breaks` */
    replayed?: boolean;
};
/** A move, with the write that made it. */
export type HistoryEntry = {
    /** The version before, if there was one */
    from?: number;
    /** The prompt */
    name: string;
    /** The label */
    label: string;
    /** The version after, unless the label was removed */
    to?: number;
    /** Whether this write made the version */
    created: boolean;
    /** If it is a step of a canary */
    canary?: CanaryStep;
    /** In a receipt: the version that a removed label had, as it is put back */
    last?: number;
    /** In a receipt: how callers could break */
    breaks?: Array<string>;
    /** In a receipt: why it is `untested` */
    untested?: string;
    /** If asked for: from `from`, `last` or nothing, to `to`. Absent for a removal, or if a version is damaged or the diff too large */
    diff?: Array<FileDiff>;
    /** The write's revision */
    revision: number;
    /** In UTC, as `2026-01-31T12:00:00Z` */
    time: string;
    /** The name of the token */
    author: string;
    /** The method, such as `push` or `rollback` */
    action: string;
    /** The author's reason */
    message?: string;
    /** The codes of the findings that it had */
    accepted?: Array<"breaking" | "untested" | "undone" | "discards" | "further-back" | "forbidden" | "conflict" | "canary" | "damaged" | "invalid-path" | "advice">;
    /** The proposal that it approved, or made versions for */
    proposal?: number;
    /** Who approved it. `author` proposed it */
    approver?: string;
};
/** A page of the history. */
export type History = {
    /** For one prompt: the version of each label */
    labels?: Record<string, number>;
    /** For one prompt: the canary that each label is running */
    canaries?: Record<string, CanaryStep>;
    /** For one prompt: its highest version, archived or not */
    newest?: number;
    /** For one prompt: the last version of each label that it lost */
    removed?: Record<string, number>;
    /** For one prompt: the versions that each label was taken back from, and has not been given again */
    rejected?: Record<string, Array<number>>;
    /** The newest first */
    changes: Array<HistoryEntry>;
    /** If `label`, `author` or `since` was given */
    filtered?: boolean;
    /** If there are more */
    nextCursor?: string;
};
/** One write. */
export type Revision = {
    /** Its number */
    revision: number;
    /** In UTC, as `2026-01-31T12:00:00Z` */
    time: string;
    /** The name of the token */
    author: string;
    /** The method, such as `push` or `revert` */
    action: string;
    /** The author's reason */
    message?: string;
    /** The codes of the findings that it had */
    accepted?: Array<"breaking" | "untested" | "undone" | "discards" | "further-back" | "forbidden" | "conflict" | "canary" | "damaged" | "invalid-path" | "advice">;
    /** The proposal that it approved, or made versions for */
    proposal?: number;
    /** Who approved it. `author` proposed it */
    approver?: string;
    /** How many labels it moved */
    count: number;
    /** The first 20 of those moves */
    changes: Array<Move>;
};
/** Some of the writes. */
export type Revisions = {
    /** The newest first */
    revisions: Array<Revision>;
};
/** A prompt that two labels disagree on. */
export type Difference = {
    /** The first label's version, if it has one */
    from?: number;
    /** The prompt */
    name: string;
    /** The second label's version, if it has one */
    to?: number;
};
/** A version that some keys get in place of the label's own. */
export type RunningCanary = {
    /** The prompt */
    name: string;
    /** The label */
    label: string;
    /** The candidate */
    version: number;
    /** Its share of the keys */
    percent: number;
};
/** How two labels differ, over all their prompts. */
export type Comparison = {
    /** The revision compared */
    revision: number;
    /** By name */
    changes: Array<Difference>;
    /** How many prompts have one version under both */
    unchanged: number;
    /** If either label runs any */
    canaries?: Array<RunningCanary>;
};
/** What two versions descend from. */
export type Ancestor = {
    /** The newest that both do, if one is known */
    version?: number;
};
/** A prompt with no labels. */
export type ArchivedPrompt = {
    /** The prompt */
    name: string;
    /** Its newest version */
    version: number;
};
/** Some of the archived prompts. */
export type ArchivedPage = {
    /** By name */
    prompts: Array<ArchivedPrompt>;
    /** If there are more */
    nextCursor?: string;
};
/** One of two versions being compared. */
export type DiffSide = {
    /** The prompt */
    name: string;
    /** In a store */
    version?: number;
    /** Its digest */
    digest: string;
};
/** How two versions differ. */
export type Diff = {
    /** The first version */
    from: DiffSide;
    /** The second version */
    to: DiffSide;
    /** Partials and attachments included */
    files: Array<FileDiff>;
    /** How callers of the first could break on the second */
    breaks: Array<string>;
    /** What else changes in the model call, such as its model */
    notes: Array<string>;
};
/** Another tool's file. */
export type ForeignFile = {
    /** From the folder's root */
    path: string;
    /** As for `--format` */
    format: string;
};
/** A file of a prompt. */
export type PromptSource = {
    /** A packed prompt */
    prompt: Record<string, any>;
    /** Its text */
    text: string;
    /** The revision to give when publishing an edit of it */
    revision: number;
    /** If `text` is a translation of that file */
    translatedFrom?: ForeignFile;
};
/** A prompt that has a shared file. */
export type PartialUser = {
    /** The prompt */
    name: string;
    /** The one asked for, or that of `fillFrom` */
    label: string;
    /** In a store */
    version?: number;
};
/** One text of a shared file. */
export type PartialCopy = {
    /** To give in `replaces` */
    digest: string;
    /** The whole file */
    text: string;
    /** The prompts that have this text, by name */
    users: Array<PartialUser>;
};
/** What an edit of a shared file would replace. */
export type PartialCopies = {
    /** One, unless prompts disagree; none if it is not used */
    copies: Array<PartialCopy>;
    /** Each label in which a prompt has the file */
    labels: Array<string>;
};
/** A change to the line of a problem that probably mends it. */
export type Fix = {
    /** Text on that line */
    old: string;
    /** What to put in its place */
    new: string;
};
/** What is wrong with a file. */
export type FileProblem = {
    /** Its path */
    file: string;
    /** From 1 */
    line: number;
    /** The problem, and how to fix it */
    message: string;
    /** An error stops the file being served */
    severity: "error" | "warning";
    /** If it is clear what was meant */
    fix?: Fix;
};
/** A part of a prompt's body. `source` is what fits no other kind, such as a role in a loop. */
export type Block = {
    /** Which keys it has */
    kind: "message" | "history" | "attachment" | "source";
    /** Of a `message` */
    role?: string;
    /** Of a `message`: whether its marker says `cache` */
    cache?: boolean;
    /** Of a `message`, or of `source` */
    text?: string;
    /** Of a `history`: the argument that holds it */
    argument?: string;
    /** Of an `attachment`: a path, or `{{ argument }}` */
    target?: string;
};
/** A prompt's file, as fields. */
export type Form = {
    /** The front matter, with its short forms written out */
    head: Record<string, any>;
    /** The body, in order */
    blocks: Array<Block>;
    /** For each block, the line of the file on which its text starts */
    lines: Array<number>;
    /** False if the file turns markers off, and so is one `user` message */
    markers: boolean;
    /** The keys of `head` that have the wrong shape, and why */
    unfit: Record<string, string>;
    /** Why the file has no form. The rest is then empty */
    problem?: FileProblem;
};
/** A prompt's file after some edits. */
export type Edited = {
    /** The whole file */
    text: string;
    /** What it now says */
    form: Form;
};
/** A draft, compiled and rendered. */
export type Preview = {
    /** A packed prompt, without its files */
    prompt: Record<string, any>;
    /** Its warnings */
    problems: Array<FileProblem>;
    /** Of the other files that it reads, such as partials and cases */
    paths: Array<string>;
    /** Those of the draft's `files` that it uses */
    files?: Array<string>;
    /** As from `prompts/get` */
    result?: Record<string, any>;
    /** In place of `result`, if the arguments do not fit */
    error?: Record<string, any>;
};
/** Some of what a label serves. */
export type PullPage = {
    /** Packed prompts */
    prompts: Array<Record<string, any>>;
    /** Parts of their files */
    contents: Array<Record<string, any>>;
    /** If there are more */
    nextCursor?: string;
    /** On the last page */
    revision?: number;
    /** On the last page: the digests of versions published, not pushed */
    unpushed?: Array<string>;
    /** On the last page: the prompts that lost the label */
    removed?: Array<string>;
};
export type ChangedSide = "local" | "server" | "both" | "earlier";
/** Who has changed each file that a folder and a label disagree on. */
export type Changed = {
    /** In order. `earlier` is a text that the folder or a clone has replaced */
    sides: Array<"local" | "server" | "both" | "earlier">;
    /** The prompts whose version the folder or a clone has pushed */
    own: Array<string>;
};
/** What a push must upload. */
export type Missing = {
    /** The digests whose content the store lacks, or holds damaged */
    missing: Array<string>;
};
export type ClientState = "current" | "behind" | "failed" | "gone" | "unconfirmed";
/** A client's watch of one label. Its name, host, pid, release and error are its own words. */
export type ListedClient = {
    /** `unnamed` for a replica that gave none */
    name: string;
    /** What each means */
    state: "current" | "behind" | "failed" | "gone" | "unconfirmed";
    /** The label that it watches */
    label: string;
    /** The newest that it is known to hold */
    revision?: number;
    /** What it could not apply */
    error?: string;
    /** The prompts that it cannot render, and what for */
    needsServer?: string;
    /** If it is gone: whether it stopped on purpose. If not, it is lost */
    closed?: boolean;
    /** Its machine's name, or else its address */
    host?: string;
    /** Its process */
    pid?: number;
    /** Its release of wsserver */
    release?: string;
    /** The name of its token */
    token: string;
    /** The node that it is, or was, connected to */
    node: string;
};
/** A process that serves the source. */
export type ListedNode = {
    /** Its machine's name, and its port or process */
    name: string;
    /** `silent` if unheard for 10 s */
    state: "current" | "behind" | "silent";
    /** The revision that it last said it serves */
    revision: number;
    /** Its release of wsserver */
    release: string;
};
/** Who runs what. */
export type Clients = {
    /** The newest revision */
    revision: number;
    /** Those in trouble first, then by name */
    clients: Array<ListedClient>;
    /** How many are in each state, whatever the `limit` */
    counts: Record<string, number>;
    /** How many of those that are gone may still serve old prompts */
    lost: number;
    /** How many more watch with no name, as browsers do */
    nameless: number;
    /** By name */
    nodes: Array<ListedNode>;
};
/** What a report could not count. */
export type Reported = {
    /** A few versions that it named and do not exist */
    unknown?: Array<string>;
};
/** How far a revision has got. */
export type Rollout = {
    /** The revision asked about */
    revision: number;
    /** Whether every node and named client has applied it, and it stands */
    complete: boolean;
    /** A later write that moved one of its labels away */
    replacedBy?: Revision;
    /** How many nodes there are */
    nodes: number;
    /** Those that have not applied it */
    waitingNodes: Array<ListedNode>;
    /** How many named clients are expected to apply it */
    clients: number;
    /** How many of those have */
    applied: number;
    /** How many of those received it, and could not */
    failed: number;
    /** The first 100 of those that have not */
    waiting: Array<ListedClient>;
    /** How many replicas gave no name, and so confirm nothing */
    unconfirmed: number;
    /** How many watch with no name */
    nameless: number;
    /** How many named clients had lost their connection before it was made */
    lost: number;
    /** The first 100 of those */
    lostClients: Array<ListedClient>;
};
export type Renders = {
    /** How often a server rendered it */
    servers: number;
    /** How often a replica did */
    replicas: number;
    /** When it was last counted, in UTC. Absent if it never was */
    last?: string;
};
/** What was reported of one metric. */
export type Mean = {
    /** How many calls had it */
    count: number;
    /** Their mean */
    mean: number;
};
/** The use of one version. */
export type VersionStats = {
    /** How often a server rendered it */
    servers: number;
    /** How often a replica did */
    replicas: number;
    /** When it was last counted, in UTC. Absent if it never was */
    last?: string;
    /** In a store */
    version?: number;
    /** Its digest */
    digest: string;
    /** The labels that point to it now */
    labels: Array<string>;
    /** By name, with the rate of `failures` */
    metrics?: Record<string, Mean>;
};
/** The calls of the keys on one side of a canary, since its share was last set. */
export type CanarySide = {
    /** Of this prompt */
    version: number;
    /** By servers and replicas */
    renders: number;
    /** Outcomes reported, good and bad, and renders that raised */
    reports: number;
    /** The bad ones */
    failures: number;
    /** How many different keys of this side failed, with either version */
    failedKeys: number;
    /** Failures for each call, from 0 to 1. Absent if either is unknown */
    rate?: number;
    /** The start of its 95% interval */
    low?: number;
    /** The end */
    high?: number;
};
export type GuardVerdict = "no reports" | "not worse" | "worse";
/** One metric on both sides of a canary. Each bucket of keys counts once in its means. */
export type MetricStats = {
    /** `failures` is the rate for each call, from 0 to 1 */
    name: string;
    /** Absent if that side has not reported it */
    base?: Mean;
    /** Likewise */
    candidate?: Mean;
    /** The candidate's mean less the base's */
    difference?: number;
    /** The start of its interval, once there is one */
    low?: number;
    /** The end */
    high?: number;
    /** `higher` and `lower` are for a metric of which nothing says which way is better */
    verdict: "better" | "worse" | "higher" | "lower" | "cannot tell yet";
    /** If it has one */
    limit?: string;
    /** The difference at the limit, if the base has a mean */
    margin?: number;
    /** What has been shown, of that limit */
    standing?: "within" | "past" | "unknown";
};
/** The calls of a canary's chosen keys. They are no random sample, and are on neither side. */
export type ChosenStats = {
    /** How many were chosen */
    keys: number;
    /** By servers and replicas */
    renders: number;
    /** Outcomes reported, good and bad */
    reports: number;
    /** The bad ones */
    failures: number;
    /** By name */
    metrics: Record<string, Mean>;
};
/** One step that a canary has taken. */
export type PastStep = {
    /** What it did */
    event: "started" | "changed" | "paused" | "resumed" | "completed" | "ended";
    /** The candidate's share, or the last that it had */
    percent: number;
    /** Its revision */
    revision: number;
    /** When */
    time: string;
    /** A token's name, `ramp` or `guard` */
    author: string;
    /** From `ramp` or `guard`, it has the figures */
    message?: string;
};
/** The canary that a label runs, or that its last move ended or completed. */
export type CanaryStats = {
    /** The label */
    label: string;
    /** Where it stands */
    state: "running" | "completed" | "ended";
    /** The candidate's share of the keys */
    percent: number;
    /** Whether the guard may end it */
    guard: boolean;
    /** How many prompts it has. The figures are of all together */
    prompts: number;
    /** Of its last step */
    revision: number;
    /** Of that step: a token's name, `ramp` or `guard` */
    author: string;
    /** The other keys */
    base: CanarySide;
    /** Its keys */
    candidate: CanarySide;
    /** Calls that had no key, and so got the base */
    keylessRenders: number;
    /** Outcomes that had no key, and so do not count */
    keylessReports: number;
    /** That the candidate is worse, from all its shares. It starts at 1 */
    evidence: number;
    /** `worse` if the evidence has reached 20 */
    verdict: "no reports" | "not worse" | "worse";
    /** The verdict, for people */
    summary: string;
    /** `failures`, and then the others by name */
    metrics?: Array<MetricStats>;
    /** If it has chosen keys */
    chosen?: ChosenStats;
    /** If it has one */
    ramp?: Ramp;
    /** What its ramp needs for the next step, for people */
    waitingFor?: string;
    /** Its last 100, the oldest first */
    steps?: Array<PastStep>;
};
/** The use of one prompt. */
export type PromptStats = {
    /** How often a server rendered it */
    servers: number;
    /** How often a replica did */
    replicas: number;
    /** When it was last counted, in UTC. Absent if it never was */
    last?: string;
    /** The prompt */
    name: string;
    /** Those that were rendered or have a label, the newest first */
    versions: Array<VersionStats>;
    /** By label, if it has any */
    canaries?: Array<CanaryStats>;
};
/** How often prompts were rendered. */
export type Stats = {
    /** When counting began, in UTC */
    since: string;
    /** By name. One with over 2,000 versions goes on in the next page */
    prompts: Array<PromptStats>;
    /** If some figures are not saved, and so are missing: why */
    unsaved?: string;
    /** How many replicas gave no name, and may not report their renders */
    uncounted: number;
    /** If there are more */
    nextCursor?: string;
};
/** A model's call to a tool. */
export type ToolCall = {
    /** For its result */
    id: string;
    /** The tool */
    name: string;
    /** An object; or the model's text, if that is no JSON object */
    args: any;
};
/** What a model said to a prompt. */
export type Answer = {
    /** All of it, with no reasoning and no tool call */
    text: string;
    /** In the order made */
    toolCalls: Array<ToolCall>;
    /** As `PROVIDER:NAME` */
    model: string;
    /** `end`, `tool_calls`, `length` if it was cut short, or the provider's own word */
    stop: string;
    /** From the request to the end of the answer */
    seconds: number;
    /** If the provider says */
    inputTokens?: number;
    /** If the provider says */
    outputTokens?: number;
    /** In US dollars, if the model's price is known */
    cost?: number;
    /** The prompt */
    name: string;
    /** In a store */
    version?: number;
    /** Its digest */
    digest: string;
    /** The arguments that it lacks */
    ignored: Array<string>;
    /** The keys that it printed, and that the arguments lack */
    missing: Array<string>;
};
/** One of a prompt's cases. */
export type ListedCase = {
    /** Its description, or else its arguments */
    title: string;
    /** Of what it checks. Two versions that share a case share this */
    digest: string;
    /** Where it is written */
    file: string;
    /** From 1 */
    line: number;
};
/** A case, with what it gives and checks. Past 2 MiB in all, the largest cases have neither. */
export type DescribedCase = {
    /** Its description, or else its arguments */
    title: string;
    /** Of what it checks. Two versions that share a case share this */
    digest: string;
    /** Where it is written */
    file: string;
    /** From 1 */
    line: number;
    /** Its `vars`. One with a number past 2**53 is JSON text */
    arguments?: Record<string, any>;
    /** Each with its `type`, and any `value` */
    assertions?: Array<Record<string, any>>;
    /** What each tool answers */
    toolResults?: Record<string, string>;
    /** Whether it checks the rendered prompt, with no model */
    echo?: boolean;
};
/** The cases of one version or draft. */
export type Cases = {
    /** The prompt's */
    digest: string;
    /** In the order written. Empty if it has none */
    cases: Array<DescribedCase>;
};
export type CaseStatus = "passed" | "failed" | "error";
/** One run of one case. */
export type Outcome = {
    /** Its index in `cases` */
    case: number;
    /** From 1, up to `repeat` */
    attempt: number;
    /** `error` if it could not be judged, as when a provider fails */
    status: "passed" | "failed" | "error";
    /** Why it did not pass */
    reasons: Array<string>;
    /** For an error: the prompt or the case caused it, so it counts as a failure */
    byPrompt?: boolean;
    /** What was checked, up to 64,000 characters; fewer past 125 runs */
    answer?: string;
    /** If it made any; long ones are cut short */
    toolCalls?: Array<ToolCall>;
    /** As in an answer, for the model's last turn */
    stop?: string;
    /** How long the model took, in all its turns */
    seconds?: number;
    /** Likewise, if the provider says. A judge's are not in it */
    inputTokens?: number;
    /** Likewise */
    outputTokens?: number;
    /** Of those tokens, in US dollars, if the price is known */
    cost?: number;
    /** If it is from an earlier run: when, in UTC */
    storedAt?: string;
};
/** What the store has of the runs of one content on one model. */
export type Outcomes = {
    /** Each case's outcomes, by its digest and a hash of the models asked */
    cases: Record<string, Array<Outcome>>;
};
/** How the last run of a version's cases on its default model went. */
export type RecordedVerdict = {
    /** Whether all did */
    passed: boolean;
    /** In UTC */
    time: string;
    /** The name of the token */
    author: string;
};
export type SuiteHead = {
    /** The prompt */
    name: string;
    /** In a store */
    version?: number;
    /** Its digest */
    digest: string;
    /** The model, if a case needs one and there is one */
    model?: string;
    /** If that may not be the model that was meant */
    warning?: string;
    /** In the order written */
    cases: Array<ListedCase>;
};
/** A prompt that has cases. */
export type ListedSuite = {
    /** The prompt */
    name: string;
    /** In a store */
    version?: number;
    /** Its digest */
    digest: string;
    /** The model, if a case needs one and there is one */
    model?: string;
    /** If that may not be the model that was meant */
    warning?: string;
    /** In the order written */
    cases: Array<ListedCase>;
    /** If one is recorded for this content */
    verdict?: RecordedVerdict;
};
/** The prompts that have cases. */
export type Suites = {
    /** By name */
    suites: Array<ListedSuite>;
    /** If there are more */
    nextCursor?: string;
};
/** How a prompt's cases went. */
export type Verdict = {
    /** The prompt */
    name: string;
    /** In a store */
    version?: number;
    /** Its digest */
    digest: string;
    /** The model, if a case needs one and there is one */
    model?: string;
    /** If that may not be the model that was meant */
    warning?: string;
    /** In the order written */
    cases: Array<ListedCase>;
    /** `failed` if any did, else `error` if any is, else `passed` */
    status: "passed" | "failed" | "error";
    /** By case, and then by attempt */
    outcomes: Array<Outcome>;
    /** Whether the store now has this as the verdict on this content */
    recorded: boolean;
    /** Why its model was asked no more, such as a wrong key */
    halt?: string;
};
export type ProposalState = "open" | "stale" | "approved" | "rejected";
/** The approval or the rejection of a proposal. */
export type Decision = {
    /** Who made it */
    by: string;
    /** Its revision */
    revision: number;
    /** In UTC */
    time: string;
    /** Why */
    message?: string;
};
/** A write that was held for a second approver. */
export type Proposal = {
    /** Its number */
    id: number;
    /** Only `wsserver/proposal` looks for new findings */
    state: "open" | "stale" | "approved" | "rejected";
    /** Why it is stale */
    stale?: string;
    /** The revision that made it */
    revision: number;
    /** In UTC */
    time: string;
    /** The proposer */
    author: string;
    /** The method, such as `push` */
    action: string;
    /** The proposer's reason */
    message?: string;
    /** The codes of the findings that the proposer accepted */
    accepted: Array<"breaking" | "untested" | "undone" | "discards" | "further-back" | "forbidden" | "conflict" | "canary" | "damaged" | "invalid-path" | "advice">;
    /** Names its moves, for the approval to give */
    plan: string;
    /** How many labels it moves */
    count: number;
    /** 20 of those moves; in `ApprovalRequired`, all */
    changes: Array<Move>;
    /** If it was approved or rejected */
    decision?: Decision;
    /** Whether this caller can approve it now */
    mayApprove: boolean;
    /** If not, why */
    whyNot?: string;
    /** Whether this caller can reject it */
    mayReject: boolean;
    /** Not in a list. While it is open, only those that still hold */
    findings?: Array<Finding>;
    /** Not in a list: those that the proposer was given */
    warnings?: Array<string>;
    /** From `wsserver/proposal`: the cases and verdicts of both sides of these moves */
    suites?: Array<ListedSuite>;
    /** From `wsserver/proposal`: if there are more moves */
    nextCursor?: string;
};
/** Some of the proposals. */
export type Proposals = {
    /** The newest first */
    proposals: Array<Proposal>;
    /** If there are more */
    nextCursor?: string;
};
