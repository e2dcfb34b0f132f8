# Two tools and a short prompt. The sandbox, the rules, pins and compaction stay.
- id: system-prompt
  merge:
    text: You are a coding agent. Do the task with your tools, check it, and report what you saw.
- {id: tool-bash, name: tool-bash-persistent}
- {id: tool-discovery, disabled: true}
- {id: instructions, disabled: true}
- {id: mcp, disabled: true}
- {id: skills, disabled: true}
- {id: reset-hint, disabled: true}
- insert:
    - id: tool-str-replace-editor
    - id: minimal-tools
      name: tools-policy
      config:
        allow: [bash, str_replace_editor, read, write, edit, insert, structured_output, update_goal, exit_plan_mode]
        list: [read, write, edit]
