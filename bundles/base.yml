# An agent with a model and a log, and no tools. A row with no name has the plugin of its id.
- insert:
    - id: http
    - id: credentials
    - id: llm
    - id: llm-deepseek
    - id: clock
    - id: session-store
      name: session-store-jsonl
    - id: session-index
    - id: session-import
    - id: tools
    - id: prompt
    - id: agent-loop
    - id: api
    - id: replays
    - id: approvals
    - id: redaction
    - id: retry
    - id: limits
