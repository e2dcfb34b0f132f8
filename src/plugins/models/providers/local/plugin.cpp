// The provider "local": a GGUF model on a llama.cpp server that rein runs itself.
#include <unistd.h>

#include <map>

#include "base/paths.hpp"
#include "io/runtime_files.hpp"
#include "kernel/dispatch.hpp"
#include "kernel/plugin.hpp"
#include "plugins/models/providers/adapter.hpp"
#include "plugins/models/providers/local/server.hpp"
#include "plugins/models/providers/plugin.hpp"
#include "plugins/models/providers/wire.hpp"
#include "seams/subprocess.hpp"

namespace rein {
namespace {

namespace fs = std::filesystem;

constexpr const char* kProgram = "llama-server";

struct Config {
  std::optional<std::string> server;
  std::vector<std::string> arguments;
  std::int64_t context_window = 32'768;
  bool takes_images = false;
  /// On a CPU, reading a long prompt is silent for minutes.
  Duration idle_timeout = std::chrono::minutes(30);

  static void describe(Fields<Config>& fields) {
    fields.optional("server", &Config::server, "The path of llama-server.");
    fields.optional("arguments", &Config::arguments, "More arguments for it.");
    fields.optional("contextWindow", &Config::context_window, "In tokens.").at_least(1024);
    fields.optional("images", &Config::takes_images, "Set it if arguments has --mmproj.");
    fields.optional("idleTimeout", &Config::idle_timeout, "The longest silence from the server.");
  }
};

class LocalAdapter final : public Adapter {
 public:
  LocalAdapter(Scope& scope, Config config, ProviderServices services)
      : scope_(scope), config_(std::move(config)), services_(services) {}

  Result<std::string> default_model() const override {
    return fail(Error{std::string(kBadConfig), ""});
  }

  Result<ResolvedModel> resolve(CallConfig config) const override {
    const auto usable = file_of(config.model).and_then([&](auto&&) { return program(); });
    if (!usable) return fail(usable.error());
    const auto adapter = make_provider_adapter(profile_of(config.model), services_);
    return adapter->resolve(std::move(config));
  }

  Task<Result<std::vector<std::string>>> list_models(Stop /*stop*/) override {
    const auto cache = program().and_then([](auto&&) { return cache_folder(); });
    if (!cache) co_return fail(cache.error());
    std::set<std::string> names{kUsualLocalModel};
    std::error_code error;
    for (const auto& entry : fs::recursive_directory_iterator(*cache, error)) {
      if (entry.path().extension() == ".gguf")
        names.insert(entry.path().lexically_relative(*cache));
    }
    co_return std::vector(std::from_range, names);
  }

  std::string body_of(const Request& request) const override {
    return request_body(profile_of(request.header->config.model), request);
  }

  Task<Finish> stream(const Request& request, const ChunkSink& sink, Stop stop) override {
    const auto& model = request.header->config.model;
    if (!co_await changed_.until([this] { return !is_starting_; }, stop))
      co_return Finish{FinishKind::aborted};
    if (!servers_.contains(model) || !servers_.at(model)->is_running()) {
      is_starting_ = true;
      const auto started = co_await guarded([&] { return start(model, stop); });
      is_starting_ = false;
      changed_.notify();
      emit(scope_, kPreparing, {});
      if (!started) co_return Finish::failed(Failure::of(started.error()));
    }
    const auto adapter = make_provider_adapter(profile_of(model), services_);
    co_return co_await adapter->stream(request, sink, std::move(stop));
  }

 private:
  static Result<fs::path> cache_folder() {
    return rein_home().transform([](const fs::path& home) { return home / "models"; });
  }

  /// Where the model is, or will be once it is downloaded.
  static Result<fs::path> file_of(const std::string& model) {
    if (model.starts_with('/')) {
      const auto start = read_file(model, 4);
      if (start == "GGUF") return model;
      return fail(kBadConfig, "{} cannot be used as a model: {}.", model,
                  start ? "it is not a GGUF file" : errno_text(start.error()));
    }
    if (model.ends_with(".gguf") && HubFile::parse(model))
      return cache_folder().transform([&](const fs::path& cache) { return cache / model; });
    return fail(kBadConfig,
                "There is no local model \"{}\". Give --model local, the path of a .gguf file, or "
                "one on Hugging Face as local/OWNER/REPOSITORY/FILE.gguf.",
                model);
  }

  /// The user's own comes first, since it may be built for their GPU.
  Result<std::string> program() const {
    if (config_.server) return with_home(*config_.server);
    const auto path = environment_variable("PATH").value_or("");
    auto found = program_on(path, kProgram).value_or(runtime_file(kProgram));
    if (found.starts_with('/')) return found;
    return fail(kBadConfig,
                "To use local, install llama.cpp so that llama-server is on PATH, as with: conda "
                "install -c conda-forge llama.cpp");
  }

  Profile profile_of(const std::string& model) const {
    Profile profile{.provider = "local",
                    .base_url = "http://127.0.0.1",
                    .context_window = config_.context_window,
                    .takes_images = config_.takes_images,
                    .prices = {{"*"}},
                    .idle_timeout = config_.idle_timeout};
    if (const auto found = servers_.find(model); found != servers_.end()) {
      const auto& server = *found->second;
      profile.base_url = server.url() + "/v1";
      profile.own_server_key = server.key();
      if (server.context_window()) profile.context_window = server.context_window();
    }
    return profile;
  }

  Task<Result<>> start(std::string model, Stop stop) {
    const auto file = file_of(model);
    const auto found = file.and_then([&](auto&&) { return program(); });
    if (!found) co_return fail(found.error());
    const ProgressSink show = [this](const Preparation& now) { emit(scope_, kPreparing, now); };
    if (const auto source = HubFile::parse(model); source && !fs::exists(*file)) {
      auto url = environment_variable("HF_ENDPOINT").value_or("https://huggingface.co");
      while (url.ends_with('/')) url.pop_back();
      ModelHub hub{services_.http, url, services_.credentials.get("HF_TOKEN").value_or("")};
      if (auto had = co_await download(std::move(hub), *source, *file, show, stop); !had)
        co_return had;
    }
    LlamaServer::Launch launch{*found, *file, config_.context_window, config_.arguments,
                               own_environment()};
    emit(scope_, kChildEnvironment, launch.environment);
    const auto server = std::make_shared<LlamaServer>();
    if (auto started = co_await server->start(std::move(launch), services_.http, show, stop);
        !started)
      co_return started;
    scope_.spawn(attend(servers_[model] = server, scope_.stop()));
    co_return {};
  }

  static Task<> attend(std::shared_ptr<LlamaServer> server, Stop stop) {
    co_await server->attend(std::move(stop));
  }

  Scope& scope_;
  Config config_;
  ProviderServices services_;
  std::map<std::string, std::shared_ptr<LlamaServer>> servers_;
  bool is_starting_ = false;
  Condition changed_;
};

Result<> apply(Scope& scope, Config config, Llm& llm, Http& http, Credentials& credentials,
               Clock& clock) {
  return llm.add(scope, "local",
                 std::make_unique<LocalAdapter>(scope, std::move(config),
                                                ProviderServices{http, credentials, clock}));
}

}  // namespace

Plugin local_model_plugin() { return make_plugin("llm-local", &apply); }

}  // namespace rein
