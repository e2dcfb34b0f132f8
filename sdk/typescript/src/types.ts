// Written by scripts/generate_sdk_types.py. Do not edit it.

export const PROTOCOL_VERSION = 1;

export interface Decision {
  id: string;
  verdict: "once" | "session" | "project" | "refused" | "unavailable" | "cancelled";
  reason?: string;
}

export interface ApprovalAnswerParams {
  sessionId: string;
  decision: Decision;
}

export type Empty = Record<string, never>;

export interface ChecksAddParams {
  sessionId: string;
  command: string;
}

export interface ChecksRunParams {
  sessionId: string;
}

export interface CheckResult {
  name: string;
  passed: boolean;
  exitCode: number | null;
  output: string;
  durationMs: number;
}

export interface Verdict {
  results: Array<CheckResult>;
  verified: boolean;
  needsUser?: boolean;
}

export interface CommandsListParams {
  sessionId: string;
  offers?: boolean;
}

export interface CommandsListResult {
  name: string;
  usage: string;
  description: string;
}

export interface CommandsRunParams {
  sessionId: string;
  name: string;
  arguments?: string;
}

export interface Choice {
  label: string;
  detail?: string;
  command?: string;
}

export interface CommandsRunResult {
  text?: string;
  prompt?: string;
  begun?: boolean;
  patch?: string;
  question?: string;
  choices?: Array<Choice>;
  then?: "stay" | "new-session" | "open-session" | "open-branch" | "quit";
  sessionId?: string;
  draft?: string;
}

export interface FilesListParams {
  sessionId: string;
}

export interface GoalControlParams {
  sessionId: string;
  action?: "status" | "pause" | "resume" | "edit" | "clear";
  /** For edit. */
  objective?: string;
}

export interface Usage {
  inputTokens: number;
  outputTokens: number;
  cacheReadTokens?: number;
  reasoningTokens?: number;
  cacheWriteTokens?: number;
  costNanoUsd?: number;
  pricedTokens?: number;
}

export interface Tally {
  steps: number;
  usage: Usage;
  busyMs: number;
}

export interface Goal {
  stateKey: string;
  kind: "goal" | "ralph";
  phase: "none" | "active" | "paused" | "exhausted" | "blocked" | "complete";
  objective: string;
  asked?: string;
  reason?: string;
  round: number;
  roundOver: boolean;
  maxRounds: number;
  onFailure?: "retry" | "suspend";
  files?: boolean;
  commit?: boolean;
  report?: unknown;
  feedback?: string;
  start: Tally;
}

export interface GoalStartParams {
  sessionId: string;
  objective: string;
  /** A goal keeps one history, and Ralph begins each round clean. */
  kind?: "goal" | "ralph";
}

export interface InitializeParams {
  /** The one that the client speaks. */
  protocolVersion: number;
}

export interface ServerInfo {
  name: string;
  version: string;
}

export interface InitializeResult {
  protocolVersion: number;
  serverInfo: ServerInfo;
}

export interface McpAttachParams {
  sessionId: string;
  /** By name, as in .mcp.json. */
  servers: Record<string, unknown>;
}

export interface ModelsListParams {
  provider?: string;
}

export interface ModelChoice {
  provider: string;
  model: string;
  reasoningEffort?: string;
  maxTokens?: number;
}

export interface Price {
  /** A model's name, with * ? and [...] as in a shell. */
  match: string;
  /** US dollars for a million tokens. */
  input: number;
  cached?: number;
  cacheWrite?: number;
  output: number;
  /** The least input that it holds for. */
  fromTokens?: number;
}

export interface Model {
  model: string;
  contextWindow?: number;
  price?: Price;
  images?: boolean;
}

export interface Provider {
  provider: string;
  models: Array<Model>;
  problem?: string;
  keyName?: string;
  defaultModel?: string;
}

export interface ModelsListResult {
  chosen?: ModelChoice;
  providers: Array<Provider>;
}

export interface ModelsProbeParams {
  model?: ModelChoice;
}

export interface ModelsProbeResult {
  model: ModelChoice;
  problem?: string;
  durationMs: number;
  calledTool?: boolean;
  usage?: Usage;
}

export interface SessionAmendParams {
  sessionId: string;
  messageId: string;
  text?: string;
}

export interface SessionCancelParams {
  sessionId: string;
  reason?: string;
  keepQueued?: boolean;
}

export interface SessionCloseParams {
  sessionId: string;
}

export interface Options {
  /** A folder under profiles/ in rein's home. */
  profile?: string;
  /** The tools and prompt: standard, minimal, ptc or your own. */
  preset?: string;
  /** Run with no plugins, hooks or MCP servers. */
  safeMode?: boolean;
  /** A patch to apply. */
  patch?: Array<string>;
  /** Such as deepseek/deepseek-flash. local needs no key. */
  model?: string;
  /** Takes over if the model keeps failing. */
  fallbackModel?: string;
  /** How hard it thinks: none, low, high or max. */
  effort?: string;
  /** The model's window, in tokens. */
  contextWindow?: number;
  /** Stop after this many model requests. */
  maxSteps?: number;
  /** Stop at this many tokens, in and out. */
  maxTokens?: number;
  /** Stop at this cost, in US dollars. */
  maxCost?: number;
  /** Stop after this long, such as 90s or 30m. */
  maxTime?: string;
  /** A check that must pass. */
  verify?: Array<string>;
  /** A file or folder that the agent may not change. */
  protect?: Array<string>;
  /** Stop a goal or Ralph after this many rounds. */
  maxRounds?: number;
  /** After a round that fails: retry (the default) or suspend. */
  onFailure?: string;
  /** Have Ralph keep SPEC.md, PROGRESS.md, TODO.md and more. */
  files?: boolean;
  /** Have Ralph make a git commit at each milestone. */
  commit?: boolean;
  /** Run it when the run ends or needs you. */
  notify?: string;
  /** A webhook for the same. */
  notifyUrl?: string;
  /** read-only, workspace-write (the default) or danger-full-access. */
  sandbox?: string;
  /** Accept weaker confinement if the full one is not to be had. */
  allowPartialSandbox?: boolean;
  /** Another folder to write to. */
  addDir?: Array<string>;
  /** A host to reach; also *.DOMAIN, registries or localhost:PORT. */
  allowNet?: Array<string>;
  /** Make a port of the sandbox reachable on localhost. */
  publish?: Array<string>;
  /** Have the proxy add this credential to requests for that host. */
  credential?: Array<string>;
  /** Leave background processes running at the end. */
  keepServices?: boolean;
  /** Do not ask before calls like bash(git push *). */
  allow?: Array<string>;
  /** Ask before calls like edit(src/**). */
  ask?: Array<string>;
  /** Never run such calls. */
  deny?: Array<string>;
  /** A patch, given in place. */
  rows?: Array<Record<string, unknown>>;
}

export interface SessionCreateParams {
  /** The absolute path of the folder to work in. */
  cwd?: string;
  /** Whether the client answers approval/asked. If not, each is a denial. */
  interactive?: boolean;
  /** If it is not to be a random one. */
  sessionId?: string;
  /** Whether each turn waits for its jobs and subagents, as in rein run. */
  headless?: boolean;
  /** A JSON Schema that the answer of each turn has to fit. */
  outputSchema?: unknown;
  model?: ModelChoice;
  /** The flags of rein run, for this session. */
  options?: Options;
}

export interface SessionInfo {
  sessionId: string;
  model: ModelChoice;
  firstSeq: number;
  nextSeq: number;
  notes?: Array<string>;
  hasObjective?: boolean;
}

export interface SessionMessagesParams {
  sessionId: string;
  before: number;
  count: number;
}

export interface Source {
  kind: string;
  provider?: string;
  model?: string;
  callId?: string;
  plugin?: string;
  native?: unknown;
  labels?: Array<string>;
}

export interface Message {
  id: string;
  role: "user" | "assistant";
  content: Array<Record<string, unknown>>;
  source: Source;
}

export interface SessionMessagesResult {
  messages: Array<Message>;
  earlier: number;
  start: number;
}

export interface Image {
  name: string;
  data: string;
}

export interface SessionPromptParams {
  sessionId: string;
  text: string;
  /** In a turn of its own, at the next step, or at that without waking the agent. */
  delivery?: "followup" | "steer" | "inject";
  images?: Array<Image>;
}

export interface SessionPromptResult {
  messageId: string;
}

export interface SessionRenameParams {
  sessionId: string;
  title: string;
}

export interface SessionResumeParams {
  /** The absolute path of the folder to work in. */
  cwd?: string;
  /** Whether the client answers approval/asked. If not, each is a denial. */
  interactive?: boolean;
  /** False drops those of its last run. */
  keepRestrictions?: boolean;
  /** Whether each turn waits for its jobs and subagents, as in rein run. */
  headless?: boolean;
  /** A JSON Schema that the answer of each turn has to fit. */
  outputSchema?: unknown;
  model?: ModelChoice;
  sessionId: string;
  /** Go on in a new branch. */
  fork?: boolean;
  /** How many turns a fork begins with. */
  turns?: number;
  /** The flags of rein run, for this session. */
  options?: Options;
}

export interface SessionStatusParams {
  sessionId: string;
}

export interface QueuedPrompt {
  messageId: string;
  text: string;
  delivery: "followup" | "steer" | "inject";
}

export interface Todo {
  content: string;
  status: "pending" | "in_progress" | "completed";
}

export interface SessionStatus {
  model: ModelChoice;
  sandbox: string;
  planning?: boolean;
  contextTokens: number;
  contextWindow?: number;
  usage: Usage;
  queued?: Array<QueuedPrompt>;
  todos?: Array<Todo>;
  cwd: string;
  title: string;
  running: boolean;
  nextSeq: number;
}

export interface SessionSubscribeParams {
  sessionId: string;
  /** The seq of the first event. By default, the next. */
  from?: number;
  /** False leaves out assistant/chunk and live output. */
  chunks?: boolean;
  /** Whether those that start from now on are followed too. */
  subagents?: boolean;
}

export interface SessionSubscribeResult {
  subscription: number;
}

export interface SessionUnsubscribeParams {
  subscription: number;
}

export interface SessionWaitParams {
  sessionId: string;
}

export interface RunResult {
  sessionId: string;
  level: "stopped" | "done" | "verified";
  reason: "completed" | "error" | "usage" | "checks" | "limit" | "blocked" | "cancelled";
  detail?: string;
  text: string;
  steps: number;
  usage: Usage;
  sessionUsage: Usage;
  costUsd: number | null;
  filesChanged: Array<string>;
  mayHaveChangedMore?: boolean;
  testsEdited: Array<string>;
  checks: Array<CheckResult>;
  checksAreEarlier?: boolean;
  rounds?: number;
  durationMs: number;
  stored?: boolean;
}

export interface SessionsDeleteParams {
  sessionId: string;
}

export interface SessionsEventsParams {
  sessionId: string;
  from?: number;
  limit?: number;
  /** False leaves out assistant/chunk. */
  chunks?: boolean;
}

export interface SessionsEventsResult {
  events: Array<unknown>;
  nextSeq: number;
}

export interface SessionsListParams {
  /** Only those of this folder. */
  cwd?: string;
  /** Only those with a message that has them all. */
  words?: string;
  offset?: number;
  limit?: number;
}

export interface StoredSession {
  sessionId: string;
  title: string;
  cwd: string;
  /** Milliseconds since 1970. */
  updatedAt: number;
  turns: number;
  /** How its last turn ended, or open, new or unreadable. */
  status: string;
  /** What it is a fork of. */
  parentSession?: string;
  /** What it is a subagent of. */
  ownerSession?: string;
  excerpt?: string;
}

export interface SessionsListResult {
  sessions: Array<StoredSession>;
  total: number;
}

export interface Tool {
  name: string;
  description: string;
  /** A JSON Schema for an object. */
  parameters?: unknown;
  /** One for its value in code mode. */
  returns?: unknown;
  /** It may overlap with others, and run in plan mode. */
  readOnly?: boolean;
  /** The model is told only its name until it looks it up. */
  listed?: boolean;
  timeoutMs?: number;
}

export interface ToolsAddParams {
  sessionId: string;
  tools: Array<Tool>;
}

export interface SessionClosedNoticeParams {
  sessionId: string;
  subscription: number;
  error?: string;
}

export interface Event {
  type: string;
  seq: number;
  time: number;
  data: Record<string, unknown>;
}

export interface SessionEventNoticeParams {
  sessionId: string;
  event: Event;
  subscription: number;
}

export interface SessionOutputNoticeParams {
  sessionId: string;
  text: string;
  subscription: number;
}

export interface SessionStatusNoticeParams {
  sessionId: string;
  status: "idle" | "running";
  subscription: number;
}

export interface SubagentFinishedNoticeParams {
  parentSessionId: string;
  childSessionId: string;
  agentId: string;
  provider: string;
  status: "ok" | "error";
  stopReason: "completed" | "blocked" | "max-tokens" | "error" | "aborted" | "interrupted";
  subscription: number;
  lastAssistantMessage?: Array<Record<string, unknown>>;
}

export interface SubagentStartedNoticeParams {
  parentSessionId: string;
  childSessionId: string;
  subscription: number;
}

export interface ToolCallParams {
  /** The one that was given the tool, also if its subagent calls. */
  sessionId: string;
  callId: string;
  name: string;
  arguments: Record<string, unknown>;
}

export interface ToolCallResult {
  /** What the model reads. By default, the value as JSON. */
  content?: string;
  /** What a program in code mode gets. */
  value?: unknown;
}

export interface Methods {
  /** Answers the question of an approval/asked event. */
  "approval/answer": { params: ApprovalAnswerParams; result: Empty };
  /** Adds a command that has to pass before the work counts as verified. */
  "checks/add": { params: ChecksAddParams; result: Empty };
  /** Runs the checks now. */
  "checks/run": { params: ChecksRunParams; result: Verdict };
  /** The slash commands. */
  "commands/list": { params: CommandsListParams; result: Array<CommandsListResult> };
  /** Runs a slash command. */
  "commands/run": { params: CommandsRunParams; result: CommandsRunResult };
  /** The files that the agent can see and git does not ignore. */
  "files/list": { params: FilesListParams; result: Array<string> };
  /** Shows the goal, or changes it. */
  "goal/control": { params: GoalControlParams; result: Goal };
  /** Begins a goal or a Ralph run. session/wait replies when it has ended. */
  "goal/start": { params: GoalStartParams; result: Goal };
  /** Checks the version of the protocol. */
  "initialize": { params: InitializeParams; result: InitializeResult };
  /** Gives the session MCP servers until it closes. */
  "mcp/attach": { params: McpAttachParams; result: Empty };
  /** Asks the providers which models they have. */
  "models/list": { params: ModelsListParams; result: ModelsListResult };
  /** Tries a model with one small request. */
  "models/probe": { params: ModelsProbeParams; result: ModelsProbeResult };
  /** The providers, without asking them. */
  "providers/list": { params: Empty; result: ModelsListResult };
  /** Changes a message that is still queued. */
  "session/amend": { params: SessionAmendParams; result: Empty };
  /** Asks the running turn to end. */
  "session/cancel": { params: SessionCancelParams; result: Empty };
  /** Cancels its work, and replies when its log is closed. */
  "session/close": { params: SessionCloseParams; result: Empty };
  /** Opens a new session. */
  "session/create": { params: SessionCreateParams; result: SessionInfo };
  /** The last messages in the model's view. */
  "session/messages": { params: SessionMessagesParams; result: SessionMessagesResult };
  /** Queues a message, and replies at once. */
  "session/prompt": { params: SessionPromptParams; result: SessionPromptResult };
  /** Sets its title. */
  "session/rename": { params: SessionRenameParams; result: Empty };
  /** Opens a stored session, or a new branch of it. */
  "session/resume": { params: SessionResumeParams; result: SessionInfo };
  /** How the session stands. */
  "session/status": { params: SessionStatusParams; result: SessionStatus };
  /** Has a session's events sent as notifications, from a cursor. */
  "session/subscribe": { params: SessionSubscribeParams; result: SessionSubscribeResult };
  /** Ends a subscription. */
  "session/unsubscribe": { params: SessionUnsubscribeParams; result: Empty };
  /** Replies when the agent is idle, with how its work ended. */
  "session/wait": { params: SessionWaitParams; result: RunResult };
  /** Deletes a session that is not open, with its subagents. */
  "sessions/delete": { params: SessionsDeleteParams; result: Empty };
  /** Reads a stored log from a cursor. No events means its end. */
  "sessions/events": { params: SessionsEventsParams; result: SessionsEventsResult };
  /** Lists or searches stored sessions, newest first. */
  "sessions/list": { params: SessionsListParams; result: SessionsListResult };
  /** Closes each session, replies, and exits. */
  "shutdown": { params: Empty; result: Empty };
  /** Gives a session tools that the client runs, until it closes. */
  "tools/add": { params: ToolsAddParams; result: Empty };
}

export interface Notifications {
  /** The last of a subscription. */
  "session.closed": { params: SessionClosedNoticeParams };
  /** An event of the log, in order. */
  "session.event": { params: SessionEventNoticeParams };
  /** What a running command writes. Some may be left out. */
  "session.output": { params: SessionOutputNoticeParams };
  /** The agent has begun to work, or has come to rest. */
  "session.status": { params: SessionStatusNoticeParams };
  /** After its last. */
  "subagent.finished": { params: SubagentFinishedNoticeParams };
  /** Before any event of the subagent. */
  "subagent.started": { params: SubagentStartedNoticeParams };
}

export interface Requests {
  /** Runs a tool of the client's. An error is a result for the model. */
  "tool/call": { params: ToolCallParams; result: ToolCallResult };
}
