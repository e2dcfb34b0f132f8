#include "app/catalog.hpp"

#include "api/api.hpp"
#include "app/config_dump.hpp"
#include "app/reference.hpp"
#include "frontends/acp/command.hpp"
#include "frontends/eval/command.hpp"
#include "frontends/headless/commands.hpp"
#include "frontends/manage/commands.hpp"
#include "frontends/manage/plugins.hpp"
#include "frontends/mcp/commands.hpp"
#include "frontends/sdk/command.hpp"
#include "frontends/sessions/commands.hpp"
#include "frontends/tui/command.hpp"
#include "frontends/undo/commands.hpp"
#include "loop/plugin.hpp"
#include "plugins/bridges/external/plugin.hpp"
#include "plugins/bridges/hooks/plugin.hpp"
#include "plugins/bridges/mcp/plugin.hpp"
#include "plugins/bridges/otel/plugin.hpp"
#include "plugins/commands/basics/plugin.hpp"
#include "plugins/commands/model/plugin.hpp"
#include "plugins/commands/sessions/plugin.hpp"
#include "plugins/commands/shell/plugin.hpp"
#include "plugins/commands/undo/plugin.hpp"
#include "plugins/context/compaction/plugin.hpp"
#include "plugins/context/fixed_rules/plugin.hpp"
#include "plugins/context/instructions/plugin.hpp"
#include "plugins/context/phases/plugin.hpp"
#include "plugins/context/result_limit/plugin.hpp"
#include "plugins/context/runtime_context/plugin.hpp"
#include "plugins/context/system_prompt/plugin.hpp"
#include "plugins/context/window/plugin.hpp"
#include "plugins/core/reload/plugin.hpp"
#include "plugins/core/services/plugin.hpp"
#include "plugins/models/cache_watch/plugin.hpp"
#include "plugins/models/fallback/plugin.hpp"
#include "plugins/models/providers/plugin.hpp"
#include "plugins/models/reask/plugin.hpp"
#include "plugins/models/replay/plugin.hpp"
#include "plugins/models/retry/plugin.hpp"
#include "plugins/policy/approvals/plugin.hpp"
#include "plugins/policy/permissions/plugin.hpp"
#include "plugins/policy/read_before_write/plugin.hpp"
#include "plugins/policy/redaction/plugin.hpp"
#include "plugins/providers/credentials/plugin.hpp"
#include "plugins/providers/fs_local/plugin.hpp"
#include "plugins/providers/images/plugin.hpp"
#include "plugins/providers/sandbox/plugin.hpp"
#include "plugins/providers/shell_bash/plugin.hpp"
#include "plugins/providers/subprocess_local/plugin.hpp"
#include "plugins/runs/checks/plugin.hpp"
#include "plugins/runs/children/plugin.hpp"
#include "plugins/runs/goals/plugin.hpp"
#include "plugins/runs/limits/plugin.hpp"
#include "plugins/runs/loop_guard/plugin.hpp"
#include "plugins/runs/notify/plugin.hpp"
#include "plugins/runs/plan_mode/plugin.hpp"
#include "plugins/runs/snapshots/plugin.hpp"
#include "plugins/stores/files/plugin.hpp"
#include "plugins/stores/index/plugin.hpp"
#include "plugins/tools/ask_user/plugin.hpp"
#include "plugins/tools/bash/plugin.hpp"
#include "plugins/tools/code/plugin.hpp"
#include "plugins/tools/discovery/plugin.hpp"
#include "plugins/tools/files/plugin.hpp"
#include "plugins/tools/history/plugin.hpp"
#include "plugins/tools/request_access/plugin.hpp"
#include "plugins/tools/search/plugin.hpp"
#include "plugins/tools/subagents/plugin.hpp"
#include "plugins/tools/todo/plugin.hpp"
#include "plugins/tools/web/plugin.hpp"

namespace rein {

std::vector<Plugin> built_in_plugins() {
  std::vector<Plugin> plugins{
      // The core.
      agent_loop_plugin(),
      api_plugin(),
      clock_plugin(),
      commands_plugin(),
      http_plugin(),
      llm_plugin(),
      prompt_plugin(),
      tools_plugin(),
      // Models.
      cache_watch_plugin(),
      fallback_plugin(),
      reask_plugin(),
      replay_plugin(),
      retry_plugin(),
      // Sessions.
      jsonl_store_plugin(),
      sqlite_store_plugin(),
      session_index_plugin(),
      session_import_plugin(),
      replays_plugin(),
      snapshots_plugin(),
      // Providers of the other seams.
      fs_local_plugin(),
      subprocess_local_plugin(),
      host_programs_plugin(),
      shell_bash_plugin(),
      credentials_plugin(),
      images_plugin(),
      sandbox_plugin(),
      fs_sandbox_plugin(),
      subprocess_sandbox_plugin(),
      // Tools.
      bash_tool_plugin(),
      edit_tool_plugin(),
      glob_tool_plugin(),
      grep_tool_plugin(),
      read_tool_plugin(),
      read_image_tool_plugin(),
      request_access_tool_plugin(),
      write_tool_plugin(),
      editor_tool_plugin(),
      persistent_bash_tool_plugin(),
      history_tools_plugin(),
      todo_tool_plugin(),
      tool_discovery_plugin(),
      tool_policy_plugin(),
      subagent_tools_plugin(),
      ask_user_tool_plugin(),
      code_mode_plugin(),
      workflow_plugin(),

      web_fetch_tool_plugin(),
      web_search_tool_plugin(),
      deepseek_search_plugin(),
      searxng_search_plugin(),
      // Extensions.
      external_plugin(),
      live_reload_plugin(),
      mcp_plugin(),
      otel_plugin(),
      // Slash commands.
      basic_commands_plugin(),
      model_commands_plugin(),
      session_commands_plugin(),
      shell_command_plugin(),
      undo_commands_plugin(),
      // Long runs.
      children_plugin(),
      checks_plugin(),
      program_checks_plugin(),
      opinion_checks_plugin(),
      goals_plugin(),
      loop_guard_plugin(),
      notify_plugin(),
      hooks_plugin(),
      plan_mode_plugin(),
      // Context and policy.
      approvals_plugin(),
      limits_plugin(),
      permissions_plugin(),
      redaction_plugin(),
      read_before_write_plugin(),
      result_limit_plugin(),
      runtime_context_plugin(),
      system_prompt_plugin(),
      prompt_section_plugin(),
      window_plugin(),
      compaction_plugin(),
      fixed_rules_plugin(),
      pins_plugin(),
      files_touched_plugin(),
      instructions_plugin(),
      skills_plugin(),
      phases_plugin(),
      reset_plugin(),
      reset_hint_plugin(),
  };
  plugins.append_range(provider_plugins());
  return plugins;
}

std::vector<Subcommand> all_commands() {
  std::vector<Subcommand> commands{
      terminal_ui_command(),  run_command(),         goal_command(),
      ralph_command(),        eval_command(),        demo_command(),
      acp_command(),          sdk_command(),         diff_command(),
      undo_command(),         redo_command(),        {"sessions", "Stored sessions"},
      list_command(),         search_command(),      show_command(),
      export_command(),       import_command(),      move_command(),
      check_command(),        delete_command(),      gc_command(),
      replay_command(),       usage_command(),       models_command(),
      doctor_command(),       login_command(),       trust_command(),
      grants_command(),       revoke_command(),      {"config", "Look at the configuration"},
      config_dump_command(),  completions_command(), man_command(),
      {"mcp", "MCP servers"}, mcp_add_command(),     mcp_list_command(),
      mcp_remove_command(),   mcp_login_command(),   mcp_logout_command(),
  };
  commands.append_range(plugin_commands());
  return commands;
}

}  // namespace rein
