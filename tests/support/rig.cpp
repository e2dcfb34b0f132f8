#include "support/rig.hpp"

#include <fcntl.h>

#include <cstdlib>

#include "app/catalog.hpp"
#include "base/paths.hpp"
#include "config/compose.hpp"
#include "config/layers.hpp"
#include "plugins/stores/files/file_reader.hpp"
#include "support/memory_fs.hpp"

namespace rein::testing {
namespace {

template <class Service, class Provider>
Result<std::unique_ptr<Service>> provide(Scope& /*scope*/, Empty /*config*/) {
  return std::make_unique<Provider>();
}

constexpr const char* kFakes = R"(
- {id: http, name: http-scripted}
- {id: fs, name: fs-local}
- {id: subprocess, name: subprocess-local}
- {id: clock, name: clock-fake}
- {id: instructions, disabled: true}
- {id: skills, disabled: true}
- {id: hooks, disabled: true}
- {id: mcp, disabled: true}
- {id: llm-deepseek, config: {baseUrl: "http://scripted.invalid"}}
)";

}  // namespace

Rig::Rig(const std::string& patch)
    : tree(Scope::root(
          [this](std::string_view, const Error& error) { reports.push_back(error.message); })) {
  ::setenv("REIN_HOME", (home_.path() / "home").c_str(), 1);
  ::setenv("DEEPSEEK_API_KEY", "sk-scripted-key", 1);
  create_directory(workspace_);

  catalog = built_in_plugins();
  catalog.insert(catalog.end(), {scripted_http_plugin(model), memory_store_plugin(disk),
                                 make_plugin("clock-fake", &provide<Clock, FakeClock>),
                                 make_plugin("fs-memory", &provide<Fs, MemoryFs>)});
  auto layers = must(load_layers({.home = home_.path()}));
  layers.push_back(must(parse_document("fakes", kFakes)));
  layers.push_back(must(parse_document("test", patch)));
  rows = must(compose(layers));
  must(tree.mount(rows, catalog));
  scope_ = tree.level().attach("test", rows.size() + 1);
}

Rig::~Rig() {  // NOLINT(bugprone-exception-escape)
  disk.stall(false);
  run(tree.close());
}

Agent& Rig::agent() {
  if (!agent_)
    agent_ = service<Agents>().create({.cwd = workspace_, .model = {"deepseek", "test"}});
  return *agent_;
}

void Rig::ask(std::string text) {
  must(agent().send(user_message(std::move(text)), Delivery::followup));
  std::ignore = run(agent().idle());
}

void Rig::run_until(const std::function<bool()>& holds) {
  while (!holds()) loop.run_one();
}

Task<Result<std::vector<Event>>> read_all(LogReader& reader) {
  std::vector<Event> events;
  for (;;) {
    auto page = co_await reader.next_page();
    if (!page) co_return page;
    if (page->empty()) co_return events;
    events.append_range(*page);
  }
}

std::vector<Event> Rig::stored() {
  const auto& id = agent().session().id();
  if (disk.logs.contains(id)) return disk.logs.at(id).events;
  const auto folder = session_folder();
  if (folder.empty()) return {};
  return must(run(read_all(*must(FileReader::open({folder, &jsonl_format()})))));
}

std::filesystem::path Rig::session_folder() {
  for (const auto& project : entries_of(home_.path() / "home/sessions")) {
    if (auto folder = project / agent().session().id(); exists(folder)) return folder;
  }
  return {};
}

void Rig::write(std::string_view name, std::string_view bytes) const {
  File::open(path(name), O_WRONLY | O_CREAT | O_TRUNC, S_IRWXU).value().write(bytes).value();
}

std::string Rig::read(std::string_view name) const {
  return read_file(path(name), 1U << 30U).value();
}

}  // namespace rein::testing
