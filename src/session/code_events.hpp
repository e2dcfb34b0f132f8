// What a program that the model wrote has done. The model sees none of it.
#pragma once

#include <string>

#include "base/fields.hpp"

namespace rein {

/// A call by the program of a call of run_code. Its id is that call's, ":code:" and a number.
struct CodeCallStarted {
  static constexpr std::string_view kType = "tool/code-dispatch-start";
  static constexpr bool kIgnorable = true;
  std::string call_id;
  std::string name;
  std::string arguments;

  static void describe(Fields<CodeCallStarted>& fields) {
    fields.required("callId", &CodeCallStarted::call_id);
    fields.required("name", &CodeCallStarted::name);
    fields.required("arguments", &CodeCallStarted::arguments);
  }
};

struct CodeCallEnded {
  static constexpr std::string_view kType = "tool/code-dispatch";
  static constexpr bool kIgnorable = true;
  std::string call_id;
  /// The start of the result.
  std::string content;
  std::string error_code;
  /// As in `ToolResult`.
  Json meta;

  static void describe(Fields<CodeCallEnded>& fields) {
    fields.required("callId", &CodeCallEnded::call_id);
    fields.required("content", &CodeCallEnded::content);
    fields.optional("errorCode", &CodeCallEnded::error_code);
    fields.optional("meta", &CodeCallEnded::meta);
  }
};

/// A workflow has begun a phase, or says how far it is.
struct WorkflowProgress {
  static constexpr std::string_view kType = "workflow/progress";
  static constexpr bool kIgnorable = true;
  std::string name;
  std::string phase;
  std::string text;

  static void describe(Fields<WorkflowProgress>& fields) {
    fields.required("name", &WorkflowProgress::name);
    fields.optional("phase", &WorkflowProgress::phase);
    fields.optional("text", &WorkflowProgress::text);
  }
};

}  // namespace rein
