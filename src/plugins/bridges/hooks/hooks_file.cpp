#include "plugins/bridges/hooks/hooks_file.hpp"

#include "base/text.hpp"
#include "config/document.hpp"
#include "io/http.hpp"

namespace rein {
namespace {

constexpr std::size_t kMostHooks = 200;

using Names = std::vector<std::string>;

struct Group {
  std::string matcher;
  std::vector<std::map<std::string, Json>> hooks;

  static void describe(Fields<Group>& fields) {
    fields.optional("matcher", &Group::matcher);
    fields.required("hooks", &Group::hooks);
  }
};

struct Settings {
  std::map<std::string, Json> hooks;
  std::map<std::string, Json> environment;
  bool disables_all = false;

  static void describe(Fields<Settings>& fields) {
    fields.optional("hooks", &Settings::hooks);
    fields.optional("env", &Settings::environment);
    fields.optional("disableAllHooks", &Settings::disables_all);
  }
};

std::optional<HookEvent> event_named(std::string_view name) {
  constexpr auto kNames = names_of(HookEvent{});
  const auto* found = std::ranges::find(kNames, lowered(name), lowered);
  if (found == kNames.end()) return std::nullopt;
  return static_cast<HookEvent>(found - kNames.begin());
}

std::string guess(std::string_view name, const Names& known) {
  return nearest(name, known)
      .transform([](const auto& meant) { return formatted(" Did you mean \"{}\"?", meant); })
      .value_or("");
}

class Reader {
 public:
  Reader(std::string path, std::string project)
      : path_(std::move(path)), common_{.project = std::move(project)} {}

  Result<HooksFile> read(const Json& json) && {
    if (json.is_null()) return file_;
    const auto settings = as<Settings>(json, "");
    if (!settings) return fail(settings.error());
    for (const auto& [key, value] : json.get_object()) {
      if (key != "hooks" && lowered(key) == "hooks")
        return problem(key, "has to be in lower case.");
      if (event_named(key)) return problem(key, R"(has to be inside {"hooks": {...}}.)");
      if (key == "hook") return problem(key, "has to be \"hooks\".");
    }
    file_.disables_all = settings->disables_all;
    for (const auto& [name, value] : settings->environment)
      common_.environment[name] =
          value.is_string() ? std::string(text_of(value)) : json_text(value);
    for (const auto& [name, groups] : settings->hooks) {
      if (const auto added = add_event(name, groups); !added) return fail(added.error());
    }
    if (file_.hooks.size() > kMostHooks)
      return problem(
          "hooks",
          formatted("has more than {} hooks. Have one script do the work of several.", kMostHooks));
    std::ranges::stable_sort(file_.hooks, {}, &Hook::event);
    return std::move(file_);
  }

 private:
  std::unexpected<Error> problem(std::string_view place, std::string_view predicate) const {
    return fail(kBadConfig, "{}: \"{}\" {}", path_, place, predicate);
  }

  void warn(std::string_view place, std::string_view predicate) {
    file_.warnings.push_back(problem(place, predicate).error().message);
  }

  template <class T>
  Result<T> as(const Json& json, const std::string& place, T value = {}) const {
    auto read = Codec<T>::read(json, value, UnknownKeys::ignore);
    if (read) return value;
    const auto error = place.empty() ? read.error() : std::move(read.error()).under(place);
    return fail(kBadConfig, "{}: {}", path_, error.message());
  }

  void warn_of_other_keys(const Json& object, const std::string& place, const Names& known) {
    for (const auto& [key, value] : object.get_object()) {
      const std::string name = key;
      if (!std::ranges::contains(known, name) && !name.starts_with('_') && name != "description")
        warn(child_path(place, name), "is not supported, and has no effect." + guess(name, known));
    }
  }

  Result<> add_event(const std::string& name, const Json& json) {
    const auto place = child_path("hooks", name);
    const auto event = event_named(name);
    if (!event) {
      warn(place, "is no event that rein has, so its hooks never run." +
                      guess(name, {std::from_range, names_of(HookEvent{})}));
      return {};
    }
    const auto groups = as<std::vector<Group>>(json, place);
    if (!groups) return fail(groups.error());
    common_.event = *event;
    for (std::size_t i = 0; i < groups->size(); ++i) {
      const auto added = add_group((*groups)[i], json.at(i), formatted("{}.{}", place, i));
      if (!added) return added;
    }
    return {};
  }

  Result<> add_group(const Group& group, const Json& json, const std::string& place) {
    warn_of_other_keys(json, place, {"matcher", "hooks"});
    common_.matcher = trimmed(group.matcher);
    if (!is_matcher(common_.matcher)) {
      warn(place + ".matcher",
           "is neither names nor a regular expression, so its hooks never run.");
      return {};
    }
    for (std::size_t i = 0; i < group.hooks.size(); ++i) {
      const auto added = add_hook(to_json(group.hooks[i]), formatted("{}.hooks.{}", place, i));
      if (!added) return added;
    }
    return {};
  }

  Result<> add_hook(const Json& json, const std::string& place) {
    const auto type = lowered(text_of(member(json, "type")));
    const bool is_http = type == "http";
    if (!is_http && !type.empty() && type != "command") {
      warn(place,
           formatted(R"(has the type "{}", and never runs. rein has "command" and "http".)", type));
      return {};
    }
    auto hook = as(json, place, common_);
    if (!hook) return fail(hook.error());
    if (is_http && !is_web_address(hook->url))
      return problem(place, "needs a \"url\" that starts with https:// or http://.");
    if (!is_http && trimmed(hook->command).empty()) return problem(place, "needs a \"command\".");
    if (lowered(text_of(member(json, "shell"))) == "powershell") {
      warn(place, "is for PowerShell, and never runs. rein uses bash.");
      return {};
    }
    warn_of_other_keys(json, place,
                       {"type", "command", "args", "url", "headers", "allowedEnvVars", "if",
                        "timeout", "async", "asyncRewake", "shell", "statusMessage", "once"});
    (is_http ? hook->command : hook->url).clear();
    hook->is_async = hook->is_async || hook->wakes_agent;
    file_.hooks.push_back(std::make_shared<Hook>(std::move(*hook)));
    return {};
  }

  std::string path_;
  /// What the next hook has from its file, its event and its group.
  Hook common_;
  HooksFile file_;
};

}  // namespace

Result<HooksFile> parse_hooks(const std::string& path, const std::string& bytes,
                              const std::string& project) {
  return parse_json_file(path, bytes).and_then([&](const Json& json) {
    return Reader(path, project).read(json);
  });
}

}  // namespace rein
