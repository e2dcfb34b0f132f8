# Code mode: the standard tools, and run_code for programs that call them.
- {id: code-mode, disabled: false}
