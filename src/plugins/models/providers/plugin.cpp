// The providers that are known by name. They differ only in the defaults of their settings.
#include "plugins/models/providers/plugin.hpp"

#include "plugins/models/providers/adapter.hpp"

namespace rein {
namespace {

Profile any_other() { return {}; }

Profile deepseek() {
  return {.provider = "deepseek",
          .base_url_env = "DEEPSEEK_BASE_URL",
          .usual_url = "https://api.deepseek.com",
          .api_key_env = "DEEPSEEK_API_KEY",
          .needs_key = true,
          .default_model = "deepseek-flash",
          .default_effort = "high",
          .context_window = 1'048'576,
          .max_tokens = 131'072,
          .thinking = Thinking::deepseek};
}

Profile openai() {
  return {.provider = "openai",
          .api = WireApi::responses,
          .base_url_env = "OPENAI_BASE_URL",
          .usual_url = "https://api.openai.com/v1",
          .api_key_env = "OPENAI_API_KEY",
          .needs_key = true,
          .default_model = "gpt-6.2-sol",
          .max_tokens_field = "max_completion_tokens"};
}

Profile anthropic() {
  return {.provider = "anthropic",
          .api = WireApi::messages,
          .base_url_env = "ANTHROPIC_BASE_URL",
          .usual_url = "https://api.anthropic.com",
          .api_key_env = "ANTHROPIC_API_KEY",
          .needs_key = true,
          .default_model = "claude-sonnet-5-6",
          .context_window = 1'000'000,
          .max_tokens = 64'000,
          .thinking = Thinking::adaptive,
          .models = {
              {.match = "claude-*-4-5*", .context_window = 200'000, .thinking = Thinking::budget},
              {.match = "claude-opus-5-[5-9]*", .thinking = Thinking::bound},
              {.match = "claude-fable-5-[1-9]*", .thinking = Thinking::bound}}};
}

Profile compatible() {
  return {.provider = "openai-compatible",
          .base_url_env = "OPENAI_BASE_URL",
          .api_key_env = "OPENAI_API_KEY"};
}

Profile openrouter() {
  return {.provider = "openrouter",
          .base_url_env = "OPENROUTER_BASE_URL",
          .usual_url = "https://openrouter.ai/api/v1",
          .api_key_env = "OPENROUTER_API_KEY",
          .needs_key = true,
          .thinking = Thinking::openrouter};
}

Profile gemini() {
  return {.provider = "gemini",
          .base_url_env = "GEMINI_BASE_URL",
          .usual_url = "https://generativelanguage.googleapis.com/v1beta/openai",
          .api_key_env = "GEMINI_API_KEY",
          .needs_key = true};
}

Profile ollama() {
  return {.provider = "ollama",
          .base_url_env = "OLLAMA_BASE_URL",
          .usual_url = "http://localhost:11434/v1"};
}

Profile llama_cpp() {
  return {.provider = "llama.cpp",
          .base_url_env = "LLAMA_BASE_URL",
          .usual_url = "http://localhost:8080/v1",
          .api_key_env = "LLAMA_API_KEY"};
}

Profile vllm() {
  return {.provider = "vllm",
          .base_url_env = "VLLM_BASE_URL",
          .usual_url = "http://localhost:8000/v1",
          .api_key_env = "VLLM_API_KEY"};
}

/// A type for each provider, since a setting's default is its member's initial value.
template <Profile (*kDefaults)()>
struct Settings : Profile {
  Settings() : Profile(kDefaults()) {}
  static void describe(Fields<Settings>& fields) { describe_in(fields); }
};

template <Profile (*kDefaults)()>
Result<> apply(Scope& scope, Settings<kDefaults> settings, Llm& llm, Http& http,
               Credentials& credentials) {
  return add_provider(scope, std::move(settings), llm, http, credentials);
}

}  // namespace

std::vector<Plugin> provider_plugins() {
  return {make_plugin("llm-deepseek", &apply<deepseek>),
          make_plugin("llm-openai", &apply<openai>),
          make_plugin("llm-anthropic", &apply<anthropic>),
          make_plugin("llm-openai-compatible", &apply<compatible>),
          make_plugin("llm-openrouter", &apply<openrouter>),
          make_plugin("llm-gemini", &apply<gemini>),
          make_plugin("llm-ollama", &apply<ollama>),
          make_plugin("llm-llama-cpp", &apply<llama_cpp>),
          make_plugin("llm-vllm", &apply<vllm>),
          make_plugin("llm-provider", &apply<any_other>)};
}

}  // namespace rein
