"""Written by scripts/generate_sdk_types.py. Do not edit it."""

from typing import Any, Literal, NotRequired, TypedDict, cast

PROTOCOL_VERSION = 1
Decision = TypedDict(
    "Decision",
    {
        "id": str,
        "verdict": Literal["once", "session", "project", "refused", "unavailable", "cancelled"],
        "reason": NotRequired[str],
    },
)
ApprovalAnswerParams = TypedDict(
    "ApprovalAnswerParams",
    {
        "sessionId": str,
        "decision": Decision,
    },
)
Empty = TypedDict(
    "Empty",
    {
    },
)
ChecksAddParams = TypedDict(
    "ChecksAddParams",
    {
        "sessionId": str,
        "command": str,
    },
)
ChecksRunParams = TypedDict(
    "ChecksRunParams",
    {
        "sessionId": str,
    },
)
CheckResult = TypedDict(
    "CheckResult",
    {
        "name": str,
        "passed": bool,
        "exitCode": int | None,
        "output": str,
        "durationMs": int,
    },
)
Verdict = TypedDict(
    "Verdict",
    {
        "results": list[CheckResult],
        "verified": bool,
        "needsUser": NotRequired[bool],
    },
)
CommandsListParams = TypedDict(
    "CommandsListParams",
    {
        "sessionId": str,
        "offers": NotRequired[bool],
    },
)
CommandsListResult = TypedDict(
    "CommandsListResult",
    {
        "name": str,
        "usage": str,
        "description": str,
    },
)
CommandsRunParams = TypedDict(
    "CommandsRunParams",
    {
        "sessionId": str,
        "name": str,
        "arguments": NotRequired[str],
    },
)
Choice = TypedDict(
    "Choice",
    {
        "label": str,
        "detail": NotRequired[str],
        "command": NotRequired[str],
    },
)
CommandsRunResult = TypedDict(
    "CommandsRunResult",
    {
        "text": NotRequired[str],
        "prompt": NotRequired[str],
        "begun": NotRequired[bool],
        "patch": NotRequired[str],
        "question": NotRequired[str],
        "choices": NotRequired[list[Choice]],
        "then": NotRequired[Literal["stay", "new-session", "open-session", "open-branch", "quit"]],
        "sessionId": NotRequired[str],
        "draft": NotRequired[str],
    },
)
FilesListParams = TypedDict(
    "FilesListParams",
    {
        "sessionId": str,
    },
)
GoalControlParams = TypedDict(
    "GoalControlParams",
    {
        "sessionId": str,
        "action": NotRequired[Literal["status", "pause", "resume", "edit", "clear"]],
        # For edit.
        "objective": NotRequired[str],
    },
)
Usage = TypedDict(
    "Usage",
    {
        "inputTokens": int,
        "outputTokens": int,
        "cacheReadTokens": NotRequired[int],
        "reasoningTokens": NotRequired[int],
        "cacheWriteTokens": NotRequired[int],
        "costNanoUsd": NotRequired[int],
        "pricedTokens": NotRequired[int],
    },
)
Tally = TypedDict(
    "Tally",
    {
        "steps": int,
        "usage": Usage,
        "busyMs": int,
    },
)
Goal = TypedDict(
    "Goal",
    {
        "stateKey": str,
        "kind": Literal["goal", "ralph"],
        "phase": Literal["none", "active", "paused", "exhausted", "blocked", "complete"],
        "objective": str,
        "asked": NotRequired[str],
        "reason": NotRequired[str],
        "round": int,
        "roundOver": bool,
        "maxRounds": int,
        "onFailure": NotRequired[Literal["retry", "suspend"]],
        "files": NotRequired[bool],
        "commit": NotRequired[bool],
        "report": NotRequired[Any],
        "feedback": NotRequired[str],
        "start": Tally,
    },
)
GoalStartParams = TypedDict(
    "GoalStartParams",
    {
        "sessionId": str,
        "objective": str,
        # A goal keeps one history, and Ralph begins each round clean.
        "kind": NotRequired[Literal["goal", "ralph"]],
    },
)
InitializeParams = TypedDict(
    "InitializeParams",
    {
        # The one that the client speaks.
        "protocolVersion": int,
    },
)
ServerInfo = TypedDict(
    "ServerInfo",
    {
        "name": str,
        "version": str,
    },
)
InitializeResult = TypedDict(
    "InitializeResult",
    {
        "protocolVersion": int,
        "serverInfo": ServerInfo,
    },
)
McpAttachParams = TypedDict(
    "McpAttachParams",
    {
        "sessionId": str,
        # By name, as in .mcp.json.
        "servers": dict[str, Any],
    },
)
ModelsListParams = TypedDict(
    "ModelsListParams",
    {
        "provider": NotRequired[str],
    },
)
ModelChoice = TypedDict(
    "ModelChoice",
    {
        "provider": str,
        "model": str,
        "reasoningEffort": NotRequired[str],
        "maxTokens": NotRequired[int],
    },
)
Price = TypedDict(
    "Price",
    {
        # A model's name, with * ? and [...] as in a shell.
        "match": str,
        # US dollars for a million tokens.
        "input": float,
        "cached": NotRequired[float],
        "cacheWrite": NotRequired[float],
        "output": float,
        # The least input that it holds for.
        "fromTokens": NotRequired[int],
    },
)
Model = TypedDict(
    "Model",
    {
        "model": str,
        "contextWindow": NotRequired[int],
        "price": NotRequired[Price],
        "images": NotRequired[bool],
    },
)
Provider = TypedDict(
    "Provider",
    {
        "provider": str,
        "models": list[Model],
        "problem": NotRequired[str],
        "keyName": NotRequired[str],
        "defaultModel": NotRequired[str],
    },
)
ModelsListResult = TypedDict(
    "ModelsListResult",
    {
        "chosen": NotRequired[ModelChoice],
        "providers": list[Provider],
    },
)
ModelsProbeParams = TypedDict(
    "ModelsProbeParams",
    {
        "model": NotRequired[ModelChoice],
    },
)
ModelsProbeResult = TypedDict(
    "ModelsProbeResult",
    {
        "model": ModelChoice,
        "problem": NotRequired[str],
        "durationMs": int,
        "calledTool": NotRequired[bool],
        "usage": NotRequired[Usage],
    },
)
SessionAmendParams = TypedDict(
    "SessionAmendParams",
    {
        "sessionId": str,
        "messageId": str,
        "text": NotRequired[str],
    },
)
SessionCancelParams = TypedDict(
    "SessionCancelParams",
    {
        "sessionId": str,
        "reason": NotRequired[str],
        "keepQueued": NotRequired[bool],
    },
)
SessionCloseParams = TypedDict(
    "SessionCloseParams",
    {
        "sessionId": str,
    },
)
Options = TypedDict(
    "Options",
    {
        # A folder under profiles/ in rein's home.
        "profile": NotRequired[str],
        # The tools and prompt: standard, minimal, ptc or your own.
        "preset": NotRequired[str],
        # Run with no plugins, hooks or MCP servers.
        "safeMode": NotRequired[bool],
        # A patch to apply.
        "patch": NotRequired[list[str]],
        # Such as deepseek/deepseek-flash. local needs no key.
        "model": NotRequired[str],
        # Takes over if the model keeps failing.
        "fallbackModel": NotRequired[str],
        # How hard it thinks: none, low, high or max.
        "effort": NotRequired[str],
        # The model's window, in tokens.
        "contextWindow": NotRequired[int],
        # Stop after this many model requests.
        "maxSteps": NotRequired[int],
        # Stop at this many tokens, in and out.
        "maxTokens": NotRequired[int],
        # Stop at this cost, in US dollars.
        "maxCost": NotRequired[float],
        # Stop after this long, such as 90s or 30m.
        "maxTime": NotRequired[str],
        # A check that must pass.
        "verify": NotRequired[list[str]],
        # A file or folder that the agent may not change.
        "protect": NotRequired[list[str]],
        # Stop a goal or Ralph after this many rounds.
        "maxRounds": NotRequired[int],
        # After a round that fails: retry (the default) or suspend.
        "onFailure": NotRequired[str],
        # Have Ralph keep SPEC.md, PROGRESS.md, TODO.md and more.
        "files": NotRequired[bool],
        # Have Ralph make a git commit at each milestone.
        "commit": NotRequired[bool],
        # Run it when the run ends or needs you.
        "notify": NotRequired[str],
        # A webhook for the same.
        "notifyUrl": NotRequired[str],
        # read-only, workspace-write (the default) or danger-full-access.
        "sandbox": NotRequired[str],
        # Accept weaker confinement if the full one is not to be had.
        "allowPartialSandbox": NotRequired[bool],
        # Another folder to write to.
        "addDir": NotRequired[list[str]],
        # A host to reach; also *.DOMAIN, registries or localhost:PORT.
        "allowNet": NotRequired[list[str]],
        # Make a port of the sandbox reachable on localhost.
        "publish": NotRequired[list[str]],
        # Have the proxy add this credential to requests for that host.
        "credential": NotRequired[list[str]],
        # Leave background processes running at the end.
        "keepServices": NotRequired[bool],
        # Do not ask before calls like bash(git push *).
        "allow": NotRequired[list[str]],
        # Ask before calls like edit(src/**).
        "ask": NotRequired[list[str]],
        # Never run such calls.
        "deny": NotRequired[list[str]],
        # A patch, given in place.
        "rows": NotRequired[list[dict[str, Any]]],
    },
)
SessionCreateParams = TypedDict(
    "SessionCreateParams",
    {
        # The absolute path of the folder to work in.
        "cwd": NotRequired[str],
        # Whether the client answers approval/asked. If not, each is a denial.
        "interactive": NotRequired[bool],
        # If it is not to be a random one.
        "sessionId": NotRequired[str],
        # Whether each turn waits for its jobs and subagents, as in rein run.
        "headless": NotRequired[bool],
        # A JSON Schema that the answer of each turn has to fit.
        "outputSchema": NotRequired[Any],
        "model": NotRequired[ModelChoice],
        # The flags of rein run, for this session.
        "options": NotRequired[Options],
    },
)
SessionInfo = TypedDict(
    "SessionInfo",
    {
        "sessionId": str,
        "model": ModelChoice,
        "firstSeq": int,
        "nextSeq": int,
        "notes": NotRequired[list[str]],
        "hasObjective": NotRequired[bool],
    },
)
SessionMessagesParams = TypedDict(
    "SessionMessagesParams",
    {
        "sessionId": str,
        "before": int,
        "count": int,
    },
)
Source = TypedDict(
    "Source",
    {
        "kind": str,
        "provider": NotRequired[str],
        "model": NotRequired[str],
        "callId": NotRequired[str],
        "plugin": NotRequired[str],
        "native": NotRequired[Any],
        "labels": NotRequired[list[str]],
    },
)
Message = TypedDict(
    "Message",
    {
        "id": str,
        "role": Literal["user", "assistant"],
        "content": list[dict[str, Any]],
        "source": Source,
    },
)
SessionMessagesResult = TypedDict(
    "SessionMessagesResult",
    {
        "messages": list[Message],
        "earlier": int,
        "start": int,
    },
)
Image = TypedDict(
    "Image",
    {
        "name": str,
        "data": str,
    },
)
SessionPromptParams = TypedDict(
    "SessionPromptParams",
    {
        "sessionId": str,
        "text": str,
        # In a turn of its own, at the next step, or at that without waking the agent.
        "delivery": NotRequired[Literal["followup", "steer", "inject"]],
        "images": NotRequired[list[Image]],
    },
)
SessionPromptResult = TypedDict(
    "SessionPromptResult",
    {
        "messageId": str,
    },
)
SessionRenameParams = TypedDict(
    "SessionRenameParams",
    {
        "sessionId": str,
        "title": str,
    },
)
SessionResumeParams = TypedDict(
    "SessionResumeParams",
    {
        # The absolute path of the folder to work in.
        "cwd": NotRequired[str],
        # Whether the client answers approval/asked. If not, each is a denial.
        "interactive": NotRequired[bool],
        # False drops those of its last run.
        "keepRestrictions": NotRequired[bool],
        # Whether each turn waits for its jobs and subagents, as in rein run.
        "headless": NotRequired[bool],
        # A JSON Schema that the answer of each turn has to fit.
        "outputSchema": NotRequired[Any],
        "model": NotRequired[ModelChoice],
        "sessionId": str,
        # Go on in a new branch.
        "fork": NotRequired[bool],
        # How many turns a fork begins with.
        "turns": NotRequired[int],
        # The flags of rein run, for this session.
        "options": NotRequired[Options],
    },
)
SessionStatusParams = TypedDict(
    "SessionStatusParams",
    {
        "sessionId": str,
    },
)
QueuedPrompt = TypedDict(
    "QueuedPrompt",
    {
        "messageId": str,
        "text": str,
        "delivery": Literal["followup", "steer", "inject"],
    },
)
Todo = TypedDict(
    "Todo",
    {
        "content": str,
        "status": Literal["pending", "in_progress", "completed"],
    },
)
SessionStatus = TypedDict(
    "SessionStatus",
    {
        "model": ModelChoice,
        "sandbox": str,
        "planning": NotRequired[bool],
        "contextTokens": int,
        "contextWindow": NotRequired[int],
        "usage": Usage,
        "queued": NotRequired[list[QueuedPrompt]],
        "todos": NotRequired[list[Todo]],
        "cwd": str,
        "title": str,
        "running": bool,
        "nextSeq": int,
    },
)
SessionSubscribeParams = TypedDict(
    "SessionSubscribeParams",
    {
        "sessionId": str,
        # The seq of the first event. By default, the next.
        "from": NotRequired[int],
        # False leaves out assistant/chunk and live output.
        "chunks": NotRequired[bool],
        # Whether those that start from now on are followed too.
        "subagents": NotRequired[bool],
    },
)
SessionSubscribeResult = TypedDict(
    "SessionSubscribeResult",
    {
        "subscription": int,
    },
)
SessionUnsubscribeParams = TypedDict(
    "SessionUnsubscribeParams",
    {
        "subscription": int,
    },
)
SessionWaitParams = TypedDict(
    "SessionWaitParams",
    {
        "sessionId": str,
    },
)
RunResult = TypedDict(
    "RunResult",
    {
        "sessionId": str,
        "level": Literal["stopped", "done", "verified"],
        "reason": Literal["completed", "error", "usage", "checks", "limit", "blocked", "cancelled"],
        "detail": NotRequired[str],
        "text": str,
        "steps": int,
        "usage": Usage,
        "sessionUsage": Usage,
        "costUsd": float | None,
        "filesChanged": list[str],
        "mayHaveChangedMore": NotRequired[bool],
        "testsEdited": list[str],
        "checks": list[CheckResult],
        "checksAreEarlier": NotRequired[bool],
        "rounds": NotRequired[int],
        "durationMs": int,
        "stored": NotRequired[bool],
    },
)
SessionsDeleteParams = TypedDict(
    "SessionsDeleteParams",
    {
        "sessionId": str,
    },
)
SessionsEventsParams = TypedDict(
    "SessionsEventsParams",
    {
        "sessionId": str,
        "from": NotRequired[int],
        "limit": NotRequired[int],
        # False leaves out assistant/chunk.
        "chunks": NotRequired[bool],
    },
)
SessionsEventsResult = TypedDict(
    "SessionsEventsResult",
    {
        "events": list[Any],
        "nextSeq": int,
    },
)
SessionsListParams = TypedDict(
    "SessionsListParams",
    {
        # Only those of this folder.
        "cwd": NotRequired[str],
        # Only those with a message that has them all.
        "words": NotRequired[str],
        "offset": NotRequired[int],
        "limit": NotRequired[int],
    },
)
StoredSession = TypedDict(
    "StoredSession",
    {
        "sessionId": str,
        "title": str,
        "cwd": str,
        # Milliseconds since 1970.
        "updatedAt": int,
        "turns": int,
        # How its last turn ended, or open, new or unreadable.
        "status": str,
        # What it is a fork of.
        "parentSession": NotRequired[str],
        # What it is a subagent of.
        "ownerSession": NotRequired[str],
        "excerpt": NotRequired[str],
    },
)
SessionsListResult = TypedDict(
    "SessionsListResult",
    {
        "sessions": list[StoredSession],
        "total": int,
    },
)
Tool = TypedDict(
    "Tool",
    {
        "name": str,
        "description": str,
        # A JSON Schema for an object.
        "parameters": NotRequired[Any],
        # One for its value in code mode.
        "returns": NotRequired[Any],
        # It may overlap with others, and run in plan mode.
        "readOnly": NotRequired[bool],
        # The model is told only its name until it looks it up.
        "listed": NotRequired[bool],
        "timeoutMs": NotRequired[int],
    },
)
ToolsAddParams = TypedDict(
    "ToolsAddParams",
    {
        "sessionId": str,
        "tools": list[Tool],
    },
)
SessionClosedNoticeParams = TypedDict(
    "SessionClosedNoticeParams",
    {
        "sessionId": str,
        "subscription": int,
        "error": NotRequired[str],
    },
)
Event = TypedDict(
    "Event",
    {
        "type": str,
        "seq": int,
        "time": int,
        "data": dict[str, Any],
    },
)
SessionEventNoticeParams = TypedDict(
    "SessionEventNoticeParams",
    {
        "sessionId": str,
        "event": Event,
        "subscription": int,
    },
)
SessionOutputNoticeParams = TypedDict(
    "SessionOutputNoticeParams",
    {
        "sessionId": str,
        "text": str,
        "subscription": int,
    },
)
SessionStatusNoticeParams = TypedDict(
    "SessionStatusNoticeParams",
    {
        "sessionId": str,
        "status": Literal["idle", "running"],
        "subscription": int,
    },
)
SubagentFinishedNoticeParams = TypedDict(
    "SubagentFinishedNoticeParams",
    {
        "parentSessionId": str,
        "childSessionId": str,
        "agentId": str,
        "provider": str,
        "status": Literal["ok", "error"],
        "stopReason": Literal["completed", "blocked", "max-tokens", "error", "aborted", "interrupted"],
        "subscription": int,
        "lastAssistantMessage": NotRequired[list[dict[str, Any]]],
    },
)
SubagentStartedNoticeParams = TypedDict(
    "SubagentStartedNoticeParams",
    {
        "parentSessionId": str,
        "childSessionId": str,
        "subscription": int,
    },
)
ToolCallParams = TypedDict(
    "ToolCallParams",
    {
        # The one that was given the tool, also if its subagent calls.
        "sessionId": str,
        "callId": str,
        "name": str,
        "arguments": dict[str, Any],
    },
)
ToolCallResult = TypedDict(
    "ToolCallResult",
    {
        # What the model reads. By default, the value as JSON.
        "content": NotRequired[str],
        # What a program in code mode gets.
        "value": NotRequired[Any],
    },
)


class OptionArguments(TypedDict, total=False):
    """Options, as keyword arguments."""

    profile: str
    preset: str
    safe_mode: bool
    patch: str | list[str]
    model: str
    fallback_model: str
    effort: str
    context_window: int
    max_steps: int
    max_tokens: int
    max_cost: float
    max_time: str
    verify: str | list[str]
    protect: str | list[str]
    max_rounds: int
    on_failure: str
    files: bool
    commit: bool
    notify: str
    notify_url: str
    sandbox: str
    allow_partial_sandbox: bool
    add_dir: str | list[str]
    allow_net: str | list[str]
    publish: str | list[str]
    credential: str | list[str]
    keep_services: bool
    allow: str | list[str]
    ask: str | list[str]
    deny: str | list[str]
    rows: list[dict[str, Any]]


class Methods:
    """Each method of the protocol."""

    async def call(self, method: str, params: object = None) -> Any:
        raise NotImplementedError

    async def approval_answer(self, params: ApprovalAnswerParams) -> Empty:
        """Answers the question of an approval/asked event."""
        return cast("Empty", await self.call("approval/answer", params))

    async def checks_add(self, params: ChecksAddParams) -> Empty:
        """Adds a command that has to pass before the work counts as verified."""
        return cast("Empty", await self.call("checks/add", params))

    async def checks_run(self, params: ChecksRunParams) -> Verdict:
        """Runs the checks now."""
        return cast("Verdict", await self.call("checks/run", params))

    async def commands_list(self, params: CommandsListParams) -> list[CommandsListResult]:
        """The slash commands."""
        return cast("list[CommandsListResult]", await self.call("commands/list", params))

    async def commands_run(self, params: CommandsRunParams) -> CommandsRunResult:
        """Runs a slash command."""
        return cast("CommandsRunResult", await self.call("commands/run", params))

    async def files_list(self, params: FilesListParams) -> list[str]:
        """The files that the agent can see and git does not ignore."""
        return cast("list[str]", await self.call("files/list", params))

    async def goal_control(self, params: GoalControlParams) -> Goal:
        """Shows the goal, or changes it."""
        return cast("Goal", await self.call("goal/control", params))

    async def goal_start(self, params: GoalStartParams) -> Goal:
        """Begins a goal or a Ralph run. session/wait replies when it has ended."""
        return cast("Goal", await self.call("goal/start", params))

    async def initialize(self, params: InitializeParams) -> InitializeResult:
        """Checks the version of the protocol."""
        return cast("InitializeResult", await self.call("initialize", params))

    async def mcp_attach(self, params: McpAttachParams) -> Empty:
        """Gives the session MCP servers until it closes."""
        return cast("Empty", await self.call("mcp/attach", params))

    async def models_list(self, params: ModelsListParams) -> ModelsListResult:
        """Asks the providers which models they have."""
        return cast("ModelsListResult", await self.call("models/list", params))

    async def models_probe(self, params: ModelsProbeParams) -> ModelsProbeResult:
        """Tries a model with one small request."""
        return cast("ModelsProbeResult", await self.call("models/probe", params))

    async def providers_list(self, params: Empty) -> ModelsListResult:
        """The providers, without asking them."""
        return cast("ModelsListResult", await self.call("providers/list", params))

    async def session_amend(self, params: SessionAmendParams) -> Empty:
        """Changes a message that is still queued."""
        return cast("Empty", await self.call("session/amend", params))

    async def session_cancel(self, params: SessionCancelParams) -> Empty:
        """Asks the running turn to end."""
        return cast("Empty", await self.call("session/cancel", params))

    async def session_close(self, params: SessionCloseParams) -> Empty:
        """Cancels its work, and replies when its log is closed."""
        return cast("Empty", await self.call("session/close", params))

    async def session_create(self, params: SessionCreateParams) -> SessionInfo:
        """Opens a new session."""
        return cast("SessionInfo", await self.call("session/create", params))

    async def session_messages(self, params: SessionMessagesParams) -> SessionMessagesResult:
        """The last messages in the model's view."""
        return cast("SessionMessagesResult", await self.call("session/messages", params))

    async def session_prompt(self, params: SessionPromptParams) -> SessionPromptResult:
        """Queues a message, and replies at once."""
        return cast("SessionPromptResult", await self.call("session/prompt", params))

    async def session_rename(self, params: SessionRenameParams) -> Empty:
        """Sets its title."""
        return cast("Empty", await self.call("session/rename", params))

    async def session_resume(self, params: SessionResumeParams) -> SessionInfo:
        """Opens a stored session, or a new branch of it."""
        return cast("SessionInfo", await self.call("session/resume", params))

    async def session_status(self, params: SessionStatusParams) -> SessionStatus:
        """How the session stands."""
        return cast("SessionStatus", await self.call("session/status", params))

    async def session_subscribe(self, params: SessionSubscribeParams) -> SessionSubscribeResult:
        """Has a session's events sent as notifications, from a cursor."""
        return cast("SessionSubscribeResult", await self.call("session/subscribe", params))

    async def session_unsubscribe(self, params: SessionUnsubscribeParams) -> Empty:
        """Ends a subscription."""
        return cast("Empty", await self.call("session/unsubscribe", params))

    async def session_wait(self, params: SessionWaitParams) -> RunResult:
        """Replies when the agent is idle, with how its work ended."""
        return cast("RunResult", await self.call("session/wait", params))

    async def sessions_delete(self, params: SessionsDeleteParams) -> Empty:
        """Deletes a session that is not open, with its subagents."""
        return cast("Empty", await self.call("sessions/delete", params))

    async def sessions_events(self, params: SessionsEventsParams) -> SessionsEventsResult:
        """Reads a stored log from a cursor. No events means its end."""
        return cast("SessionsEventsResult", await self.call("sessions/events", params))

    async def sessions_list(self, params: SessionsListParams) -> SessionsListResult:
        """Lists or searches stored sessions, newest first."""
        return cast("SessionsListResult", await self.call("sessions/list", params))

    async def shutdown(self, params: Empty) -> Empty:
        """Closes each session, replies, and exits."""
        return cast("Empty", await self.call("shutdown", params))

    async def tools_add(self, params: ToolsAddParams) -> Empty:
        """Gives a session tools that the client runs, until it closes."""
        return cast("Empty", await self.call("tools/add", params))
