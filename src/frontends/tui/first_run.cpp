#include "frontends/tui/first_run.hpp"

#include "api/api.hpp"
#include "base/environment.hpp"
#include "base/text.hpp"
#include "config/layers.hpp"
#include "config/trust.hpp"
#include "frontends/tui/input/dialogs.hpp"
#include "frontends/tui/view/entry.hpp"
#include "seams/credentials.hpp"

namespace rein::tui {
namespace {

using enum Entry::Kind;

void say(Console& console, Entry::Kind kind, std::string text) {
  console.print({{}});
  console.print(lines_of({kind, std::move(text)}, console.size().width, Detail::whole));
}

template <class Method>
Task<> call_into(Api& api, Method params, Result<typename Method::Reply>& reply, Stop stop) {
  reply = co_await api.call(std::move(params), std::move(stop));
}

class Setup {
 public:
  Setup(Console& console, const Invoked& invoked)
      : console_(console),
        api_(invoked.service<Api>()),
        credentials_(invoked.scope->require<Credentials>()) {}

  bool lacks_key(const ProviderInfo& provider) const {
    return !provider.key_name.empty() && credentials_ && !credentials_->get(provider.key_name);
  }

  /// Unset if the user goes back, or has been told why it does not work.
  Task<std::optional<CallConfig>> try_provider(ProviderInfo provider, std::string wanted = "") {
    const auto& name = provider.key_name;
    std::optional<std::string> key;
    if (lacks_key(provider)) {
      key = co_await ask_text(
          console_,
          {formatted("Paste your key for {}. It is tried first, and then stored for you alone.",
                     provider.provider)},
          true);
      if (!key) co_return std::nullopt;
      if (!may_be_key(*key)) {
        say(console_, failure, "A key is one line of plain ASCII.");
        co_return std::nullopt;
      }
      credentials_->lend(name, key);
    }
    auto model = co_await working_model(provider.provider, std::move(wanted));
    if (key) credentials_->lend(name, std::nullopt);
    if (model && *model && key)
      model = credentials_->store(name, *key).and_then([&] { return model; });
    if (!model)
      say(console_, failure, model.error().message + (key ? " The key was not stored." : ""));
    co_return model.value_or(std::nullopt);
  }

 private:
  template <class Method>
  Task<Result<typename Method::Reply>> ask(std::string title, Method params) {
    Result<typename Method::Reply> reply;
    co_await wait_for(
        console_, std::move(title),
        std::bind_front(&call_into<Method>, std::ref(api_), std::move(params), std::ref(reply)));
    co_return reply;
  }

  Task<Result<std::string>> model_of(std::string provider) {
    const auto known = co_await api_.call(ListProviders{});
    if (!known) co_return fail(known.error());
    const auto usual =
        std::ranges::find(known->providers, provider, &ProviderInfo::provider)->default_model;
    if (!usual.empty()) co_return usual;
    const auto list = co_await ask("Asking for its models", ListModels{provider});
    if (!list) co_return fail(list.error());
    const auto& found = list->providers.at(0);
    if (found.models.empty())
      co_return fail(kBadConfig, "{} has no model to offer. {}", provider, found.problem);
    std::vector<MenuItem> items;
    items.reserve(found.models.size());
    for (const auto& each : found.models) items.push_back({each.model});
    const auto choice = co_await choose(console_, {"Which model?"}, std::move(items));
    co_return choice ? found.models[*choice].model : "";
  }

  Task<Result<std::optional<CallConfig>>> working_model(std::string provider, std::string wanted) {
    const auto name = wanted.empty() ? co_await model_of(provider) : wanted;
    if (!name || name->empty())
      co_return name.transform([](auto&) { return std::optional<CallConfig>(); });
    const CallConfig model{provider, *name};
    // Its download waits for the first message, where it is shown.
    if (provider == "local") co_return model;
    const auto probe = co_await ask("Trying " + model.name(), ProbeModel{model});
    if (!probe) co_return fail(probe.error());
    if (!probe->problem.empty())
      co_return fail(kBadConfig, "{} does not work. {}", model.name(), probe->problem);
    say(console_, probe->called_tool ? note : warning,
        model.name() + (probe->called_tool
                            ? " works."
                            : " answered, but did not call the tool that it was asked to."));
    co_return model;
  }

  Console& console_;
  Api& api_;
  Credentials* credentials_;
};

std::string about(const ProviderInfo& provider) {
  if (provider.provider == "local") return "no key; rein downloads a model and runs it here";
  return provider.key_name.empty() ? "a server of your own" : "with a key";
}

}  // namespace

Task<Result<bool>> settle_trust(Console& console, Invoked& invoked) {
  const auto& folder = invoked.folder;
  const auto home = rein_home();
  auto patches = home.and_then([&](auto& path) { return find_project_settings(folder, path); });
  if (!patches) co_return fail(patches.error());
  std::erase_if(*patches, [](const ProjectFile& patch) {
    return patch.is_trusted || !patch.problem.empty();
  });
  const bool is_known = is_trusted_folder(folder, *home);
  if ((is_known && patches->empty()) || invoked.arguments.has("--sandbox")) co_return true;

  if (!is_known)
    say(console, output,
        "The agent can change any file in this folder, and follows the instructions that it finds "
        "there. Its commands run in a sandbox.");
  for (const auto& patch : *patches) {
    say(console, warning,
        formatted("{} has settings, which can give the agent more rights:", patch.file.string()));
    console.print(prefixed(wrapped_text(patch.text, {}, console.size().width - 4, Breaks::anywhere),
                           {"  │ ", kCaution}, {"  │ ", kCaution}));
  }
  enum class Way : std::uint8_t { trust, without_settings, read, quit };
  std::vector<std::pair<Way, MenuItem>> ways{
      {Way::trust, {patches->empty() ? "Yes" : "Yes, with its settings"}}};
  // The choice that Enter makes does not take on settings that nobody has read.
  if (!patches->empty())
    ways.insert(ways.begin(), {Way::without_settings, {"Yes, but only their restrictions"}});
  ways.insert(ways.end(), {{Way::read, {"No, let it only read"}}, {Way::quit, {"Quit"}}});
  const auto choice =
      co_await choose(console, {"Trust this folder?"}, {std::from_range, std::views::values(ways)});
  const auto way = choice ? ways[*choice].first : Way::quit;
  if (way == Way::read) invoked.restart_with.emplace_back("--sandbox", "read-only");
  if (way >= Way::read) co_return false;
  auto trusted = trust_folder(folder, *home);
  if (way == Way::without_settings || patches->empty())
    co_return trusted.transform([] { return true; });
  for (const auto& patch : *patches)
    trusted = trusted.and_then([&] { return trust(patch, *home); });
  invoked.restart_in = folder;
  co_return trusted.transform([] { return false; });
}

Task<Result<bool>> set_up_model(Console& console, const Invoked& invoked,
                                std::optional<CallConfig>& chosen) {
  auto known = co_await invoked.service<Api>().call(ListProviders{});
  if (!known) co_return fail(known.error());
  auto& providers = known->providers;
  Setup setup(console, invoked);
  if (const auto model = known->chosen) {
    const auto provider = std::ranges::find(providers, model->provider, &ProviderInfo::provider);
    co_return provider != providers.end() && setup.lacks_key(*provider) &&
        co_await setup.try_provider(*provider, model->model);
  }
  std::ranges::stable_partition(
      providers, [](auto& each) { return !each.key_name.empty() || each.provider == "local"; });
  std::vector<MenuItem> items;
  items.reserve(providers.size());
  for (const auto& provider : providers) items.push_back({provider.provider, about(provider)});
  while (const auto choice =
             co_await choose(console, {"Where should the model come from?"}, items)) {
    chosen = co_await setup.try_provider(providers[*choice]);
    if (!chosen) continue;
    // If the key alone makes it the default, a later key or default can still take its place.
    const auto name = chosen->name();
    const auto now = co_await invoked.service<Api>().call(ListProviders{});
    if (now && now->chosen && now->chosen->name() == name) co_return true;
    co_return save_default_model(name, "").transform([](auto&&) { return true; });
  }
  co_return false;
}

}  // namespace rein::tui
