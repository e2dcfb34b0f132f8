#include "plugins/models/deepseek/failures.hpp"

#include <algorithm>
#include <cmath>
#include <ctime>

#include "base/text.hpp"
#include "base/utf8.hpp"

namespace rein {
namespace {

constexpr std::size_t kLongestMessage = 1000;
constexpr double kLongestWaitMs = 1e12;

struct Kind {
  const char* code;
  const char* remedy;
};

Kind classify(std::int64_t status, const std::string& body) {
  if (status == 402 || body.contains("insufficient_quota")) {
    return {"QUOTA", " Add to the account's balance, then run again."};
  }
  if (status == 401 || status == 403) return {"AUTH", ""};
  if (status == 429) return {"RATE_LIMIT", " Run again later."};
  if (body.contains("maximum context length") || body.contains("context_length_exceeded")) {
    return {"CONTEXT_WINDOW_EXCEEDED", " Split the task, or give it less input."};
  }
  if (status == 0 || status == 408 || status == 409 || status >= 500) {
    return {"SERVER", " Run again later."};
  }
  return {"INVALID_REQUEST", " Check the model's name and the provider's address."};
}

std::optional<std::int64_t> scaled_number(const std::optional<std::string>& text, double scale) {
  const auto number = text ? from_json<double>(Json(*text)) : -1.0;
  if (!number || *number < 0) return std::nullopt;
  return std::llround(std::min(*number * scale, kLongestWaitMs));
}

}  // namespace

Failure provider_failure(std::optional<int> status, std::string_view body) {
  const auto document = parse_json(body).value_or(Json());
  const auto& error = member(document, "error");
  auto words =
      text_of(error.is_string() ? error : member(error.is_null() ? document : error, "message"));
  words = trimmed(words.empty() ? body : words);

  const auto inner = integer_of(member(error, "code"));
  const bool is_refusal = text_of(member(error, "type")) == "invalid_request_error";
  const auto kind =
      classify(status ? *status : inner.value_or(is_refusal ? 400 : 0), lowered(body));
  auto message =
      status ? formatted("The provider answered {}", *status) : "The provider failed midway";
  if (!words.empty()) message += ": " + abridged_by_words(words, kLongestMessage);
  if (!message.ends_with('.')) message += '.';
  return {.code = kind.code, .message = message + kind.remedy, .status = status};
}

std::optional<std::int64_t> retry_after_ms(const HttpResponse& response) {
  if (const auto wait = scaled_number(response.header("retry-after-ms"), 1)) return wait;
  const auto text = response.header("retry-after");
  if (const auto wait = scaled_number(text, 1000)) return wait;
  std::tm date{};
  if (!text || !::strptime(text->c_str(), "%a, %d %b %Y %H:%M:%S GMT", &date)) return std::nullopt;
  return std::max<std::int64_t>(0, ::timegm(&date) - std::time(nullptr)) * 1000;
}

}  // namespace rein
