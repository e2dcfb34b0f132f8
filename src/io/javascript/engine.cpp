#include "io/javascript/engine.hpp"

#include <poll.h>
#include <quickjs/quickjs.h>
#include <unistd.h>

#include <array>
#include <ctime>
#include <span>

#include "base/codec.hpp"
#include "base/file.hpp"
#include "base/text.hpp"

namespace rein {
namespace {

#include <plugin.inc>
#include <script.inc>
#include <strip.inc>

/// `USER_FILE` in js/host.ts.
constexpr const char* kUserFile = "<code>";
constexpr std::size_t kPieceSize = 65'536;

/// A JavaScript value that this side owns.
class Value {
 public:
  Value(JSContext* context, JSValue value) : context_(context), value_(value) {}
  Value(Value&&) = delete;
  ~Value() { JS_FreeValue(context_, value_); }

  static Value string(JSContext* context, std::string_view text) {
    return {context, JS_NewStringLen(context, text.data(), text.size())};
  }

  JSValue get() const { return value_; }
  bool is_exception() const { return JS_IsException(value_) != 0; }
  Value operator[](const char* name) const {
    return {context_, JS_GetPropertyStr(context_, value_, name)};
  }
  Value call(std::vector<JSValue> arguments) const {
    return {context_, JS_Call(context_, value_, JS_UNDEFINED, static_cast<int>(arguments.size()),
                              arguments.data())};
  }

 private:
  JSContext* context_;
  JSValue value_;
};

std::string text_in(JSContext* context, JSValue value) {
  std::size_t size = 0;
  const char* bytes = JS_ToCStringLen(context, &size, value);
  std::string text(bytes ? bytes : "", size);
  JS_FreeCString(context, bytes);
  return text;
}

Value run_bytecode(JSContext* context, std::span<const std::uint8_t> code) {
  return {context, JS_EvalFunction(context, JS_ReadObject(context, code.data(), code.size(),
                                                          JS_READ_OBJ_BYTECODE))};
}

Duration time_on_processor() {
  timespec now{};
  ::clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
  return std::chrono::seconds(now.tv_sec) + Duration(now.tv_nsec / 1'000'000);
}

/// Nothing is freed at the end, which is the end of the process.
class Engine {
 public:
  Engine(std::size_t memory_mb, Duration busy) : busy_(busy) {
    JS_SetContextOpaque(context_, this);
    JS_SetMemoryLimit(runtime_, memory_mb << 20U);
    JS_SetInterruptHandler(runtime_, &Engine::interrupt, this);
    JS_SetHostPromiseRejectionTracker(runtime_, &Engine::note_rejection, this);
    const JSValue host = JS_NewObject(context_);
    offer<&Engine::listen>(host, "listen");
    offer<&Engine::send>(host, "send");
    offer<&Engine::strip>(host, "strip");
    offer<&Engine::evaluate>(host, "evaluate");
    JS_SetPropertyStr(context_, JS_GetGlobalObject(context_), "host", host);
  }

  [[noreturn]] void run(std::span<const std::uint8_t> prelude) {
    check(run_bytecode(context_, prelude));
    for (;;) {
      run_jobs();
      const auto wait = call_hook("idle", {});
      if (JS_IsJobPending(runtime_) != 0) continue;
      flush();
      pollfd input{.fd = STDIN_FILENO, .events = POLLIN};
      if (wait < 0 || ::poll(&input, 1, wait) > 0) read_lines();
    }
  }

 private:
  template <JSValue (Engine::*kMethod)(JSValue*)>
  void offer(JSValue host, const char* name) {
    constexpr int kMostArguments = 2;
    const auto function = [](JSContext* context, JSValue, int, JSValue* arguments) {
      return (static_cast<Engine*>(JS_GetContextOpaque(context))->*kMethod)(arguments);
    };
    JS_SetPropertyStr(context_, host, name,
                      JS_NewCFunction(context_, function, name, kMostArguments));
  }

  JSValue listen(JSValue* arguments) {
    hooks_ = JS_DupValue(context_, arguments[0]);
    return JS_UNDEFINED;
  }

  JSValue send(JSValue* arguments) {
    const auto line = text_in(context_, arguments[0]);
    if (line.empty()) return JS_EXCEPTION;
    unsent_.append(line).push_back('\n');
    if (unsent_.size() > kPieceSize) flush();
    return JS_UNDEFINED;
  }

  JSValue strip(JSValue* arguments) {
    if (!stripper_) {
      stripper_ = JS_NewContext(JS_NewRuntime());
      JS_SetInterruptHandler(JS_GetRuntime(stripper_), &Engine::interrupt, this);
      // It makes little garbage before it ends, and each collection walks all of its code.
      JS_SetGCThreshold(JS_GetRuntime(stripper_), 64U << 20U);
      run_bytecode(stripper_, strip_bytecode);
    }
    const auto source = Value::string(stripper_, text_in(context_, arguments[0]));
    const auto stripped = Value(stripper_, JS_GetGlobalObject(stripper_))["strip"].call(
        {source.get(), JS_NewBool(stripper_, JS_ToBool(context_, arguments[1]))});
    if (stripped.is_exception()) {
      const auto message =
          text_in(stripper_, Value(stripper_, JS_GetException(stripper_))["message"].get());
      return JS_ThrowSyntaxError(context_, "%s", message.c_str());
    }
    const auto text = text_in(stripper_, stripped.get());
    return JS_NewStringLen(context_, text.data(), text.size());
  }

  JSValue evaluate(JSValue* arguments) {
    const auto script = text_in(context_, arguments[0]);
    return JS_Eval(context_, script.c_str(), script.size(), kUserFile, JS_EVAL_TYPE_GLOBAL);
  }

  static int interrupt(JSRuntime* /*runtime*/, void* self) {
    auto& engine = *static_cast<Engine*>(self);
    engine.flush();
    if (engine.busy_ == Duration() || time_on_processor() < engine.busy_) return 0;
    engine.busy_ = {};
    constexpr std::string_view kWhere = "new Error().stack";
    const auto stack = text_in(engine.context_, JS_Eval(engine.context_, kWhere.data(),
                                                        kWhere.size(), "", JS_EVAL_TYPE_GLOBAL));
    const auto frame = stack.find(kUserFile);
    const auto parts = split(std::string_view(stack).substr(std::min(frame, stack.size())), ':');
    engine.give_up("time", parts.size() > 1 ? from_json<int>(Json(parts[1])).value_or(0) : 0);
  }

  static void note_rejection(JSContext* context, JSValue promise, JSValue reason, int is_handled,
                             void* self) {
    static_cast<Engine*>(self)->call_hook("rejected",
                                          {promise, reason, JS_NewBool(context, is_handled)});
  }

  [[noreturn]] void give_up(const char* reason, int line = 0) {
    unsent_ += json_text(JsonObject{{"jsonrpc", "2.0"},
                                    {"method", "fatal"},
                                    {"params", JsonObject{{"reason", reason}, {"line", line}}}}) +
               '\n';
    flush();
    ::_exit(1);
  }

  /// The prelude catches all that code can throw, unless it has no memory or stack left to do so.
  void check(const Value& returned) {
    if (!returned.is_exception()) return;
    const auto thrown = text_in(context_, JS_GetException(context_));
    give_up(thrown.contains("stack overflow") ? "stack" : "memory");
  }

  int call_hook(const char* name, std::vector<JSValue> arguments) {
    const auto returned =
        Value(context_, JS_GetPropertyStr(context_, hooks_, name)).call(std::move(arguments));
    check(returned);
    double number = 0;
    JS_ToFloat64(context_, &number, returned.get());
    return number >= 0 ? static_cast<int>(std::min(number, 1e9)) : -1;
  }

  void run_jobs() {
    JSContext* context = nullptr;
    for (int ran = 0; (ran = JS_ExecutePendingJob(runtime_, &context)) != 0;) {
      if (ran < 0) give_up("memory");
    }
  }

  void read_lines() {
    const auto count = TEMP_FAILURE_RETRY(::read(STDIN_FILENO, piece_.data(), piece_.size()));
    if (count <= 0) ::_exit(0);
    std::string_view rest(piece_.data(), static_cast<std::size_t>(count));
    for (auto end = rest.find('\n'); end != std::string_view::npos; end = rest.find('\n')) {
      const auto line = Value::string(context_, unread_.append(rest.substr(0, end)));
      unread_.clear();
      rest.remove_prefix(end + 1);
      check(line);
      call_hook("receive", {line.get()});
      run_jobs();
    }
    unread_ += rest;
  }

  void flush() {
    if (!unsent_.empty() && !output_.write(unsent_)) ::_exit(1);
    unsent_.clear();
  }

  JSRuntime* runtime_ = JS_NewRuntime();
  JSContext* context_ = JS_NewContext(runtime_);
  JSContext* stripper_ = nullptr;
  JSValue hooks_ = JS_UNDEFINED;
  Duration busy_;
  File output_{STDOUT_FILENO};
  std::string unsent_;
  std::string unread_;
  std::array<char, kPieceSize> piece_;
};

}  // namespace

std::vector<std::string> javascript_command(JavaScriptJob job, std::size_t memory_mb,
                                            Duration busy) {
  return {"rein", kJavaScriptCommand, job == JavaScriptJob::script ? "script" : "plugin",
          std::to_string(memory_mb), std::to_string(busy.count())};
}

void run_javascript(char** arguments) {
  const auto number = [&](int index) {
    return from_json<std::size_t>(Json(arguments[index])).value_or(0);
  };
  const bool is_script = arguments[0] == std::string_view("script");
  Engine(number(1), Duration(number(2)))
      .run(is_script ? std::span<const std::uint8_t>(script_bytecode) : plugin_bytecode);
}

}  // namespace rein
