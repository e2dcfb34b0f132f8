# What makes it a coding agent: files, a shell, their tools and the prompt.
- insert:
    - id: sandbox
    - id: fs
      name: fs-sandbox
    - id: subprocess
      name: subprocess-sandbox
    - id: shell
      name: shell-bash
    - id: system-prompt
    - id: runtime-context
    - id: tool-discovery
    - id: skills
    - id: instructions
    - id: pins
    - id: files-touched
    - id: phases
    - id: reset
    - id: reset-hint
    - id: permissions
    - id: read-before-write
    - id: result-limit
    - id: snapshots
    - id: tool-read
    - id: tool-read-image
    - id: tool-write
    - id: tool-edit
    - id: tool-glob
    - id: tool-grep
    - id: tool-bash
    - id: tool-request-access
    - id: tool-todo
    - id: tool-history
    - id: tool-subagent
    - id: tool-workflow
    - id: tool-ask-user
    - id: code-mode
      disabled: true
    - id: tool-web-fetch
    - id: web-search
      name: web-search-deepseek
    - id: tool-web-search
    - id: mcp
    - id: plan-mode
    - id: checks
    - id: checks-programs
    - id: checks-opinions
    - id: goals
    - id: hooks
    - id: commands-shell
    - id: commands-undo
