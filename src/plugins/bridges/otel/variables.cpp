#include "plugins/bridges/otel/variables.hpp"

#include <charconv>

#include "base/environment.hpp"
#include "base/ids.hpp"
#include "plugins/bridges/otel/names.hpp"

namespace rein::otel {
namespace {

constexpr const char* kExporter = "OTEL_EXPORTER_OTLP_";
constexpr const char* kUsualEndpoint = "http://localhost:4318";

template <class Number, class... Base>
std::optional<Number> number_in(std::string_view text, Base... base) {
  Number number{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number, base...);
  return error == std::errc() && end == text.end() ? std::optional(number) : std::nullopt;
}

std::string percent_decoded(std::string_view text) {
  std::string bytes;
  while (!text.empty()) {
    const auto byte = text.size() >= 3 && text.front() == '%'
                          ? number_in<unsigned char>(text.substr(1, 2), 16)
                          : std::nullopt;
    bytes += byte ? static_cast<char>(*byte) : text.front();
    text.remove_prefix(byte ? 3 : 1);
  }
  return bytes;
}

/// Reads "a=1,b=2". An entry with no "=" is a value without a name.
HttpHeaders pairs_in(std::string_view list) {
  HttpHeaders pairs;
  for (const auto entry : split(list, ',')) {
    if (trimmed(entry).empty()) continue;
    const auto equals = entry.find('=');
    pairs.emplace_back(
        equals == std::string::npos ? "" : percent_decoded(trimmed(entry.substr(0, equals))),
        percent_decoded(trimmed(entry.substr(equals + 1))));
  }
  return pairs;
}

bool is_header(const std::pair<std::string, std::string>& pair) {
  constexpr std::string_view kInName = "abcdefghijklmnopqrstuvwxyz0123456789!#$%&'*+-.^_`|~";
  return !pair.first.empty() &&
         lowered(pair.first).find_first_not_of(kInName) == std::string::npos &&
         std::ranges::none_of(pair.second, [](unsigned char c) { return c < ' ' || c == 0x7F; });
}

class Reader {
 public:
  Variables read() && {
    if (lowered(text("OTEL_SDK_DISABLED")) == "true") return {};
    read_.traces = destination("TRACES");
    read_.metrics = destination("METRICS");
    if (read_.traces) read_tracing(*read_.traces);
    if (read_.metrics) read_metering(*read_.metrics);
    if (read_.traces || read_.metrics) read_resource();
    return std::move(read_);
  }

 private:
  static std::string text(const std::string& name) {
    return environment_variable(name).value_or("");
  }

  /// The name of the signal's own variable if that is set, and else of the common one.
  static std::string name_for(const std::string& signal, const char* option) {
    const auto own = kExporter + signal + '_' + option;
    return text(own).empty() ? kExporter + std::string(option) : own;
  }

  void warn(std::string sentence) {
    if (!std::ranges::contains(read_.warnings, sentence))
      read_.warnings.push_back(std::move(sentence));
  }

  /// The first choice is the default.
  std::string choice(const std::string& name, const std::vector<std::string>& choices) {
    auto value = lowered(text(name));
    if (std::ranges::contains(choices, value)) return value;
    if (!value.empty())
      warn(formatted("{} is ignored. Set it to one of: {}.", name, joined(choices, ", ")));
    return choices.front();
  }

  std::size_t count(const std::string& name, std::size_t usual, int least = 1) {
    const auto value = text(name);
    if (const auto number = number_in<int>(value); number && *number >= least)
      return static_cast<std::size_t>(*number);
    if (!value.empty())
      warn(formatted("{} is ignored. Set it to a whole number, {} or more.", name, least));
    return usual;
  }

  /// Empty if the signal is not to be sent.
  std::string address(const std::string& signal) {
    const auto exporters_name = "OTEL_" + signal + "_EXPORTER";
    const auto exporters = replaced(lowered(text(exporters_name)), " ", "");
    const bool is_named = std::ranges::contains(split(exporters, ','), "otlp");
    if (!is_named && !exporters.empty()) {
      if (exporters != "none")
        warn(formatted("No {} are sent. Set {} to otlp or none.", lowered(signal), exporters_name));
      return {};
    }
    const auto name = name_for(signal, "ENDPOINT");
    auto url = text(name).empty() && is_named ? kUsualEndpoint : text(name);
    if (url.empty()) return {};
    if (!is_web_address(url)) {
      warn(formatted("Nothing is sent to {}. It must start with https:// or http://.", name));
      return {};
    }
    if (name.contains(signal)) return url;
    const auto path_end = std::min(url.find('?'), url.size());
    return url.insert(path_end, (url[path_end - 1] == '/' ? "v1/" : "/v1/") + lowered(signal));
  }

  std::optional<Destination> destination(const std::string& signal) {
    Destination to{.signal = lowered(signal), .url = address(signal)};
    if (to.url.empty()) return std::nullopt;
    const auto protocol = name_for(signal, "PROTOCOL");
    if (lowered(text(protocol)) == "grpc") {
      warn(
          formatted("Nothing is sent over gRPC. Set {} to http/protobuf, and the endpoint to the "
                    "collector's HTTP port, which is usually 4318.",
                    protocol));
      return std::nullopt;
    }
    const auto headers = name_for(signal, "HEADERS");
    to.headers = pairs_in(text(headers));
    if (!std::ranges::all_of(to.headers, is_header)) {
      warn(
          formatted("Nothing is sent with {}. Write it as NAME=VALUE,NAME=VALUE, with %2C for a "
                    "comma and no control characters.",
                    headers));
      return std::nullopt;
    }
    to.is_json = choice(protocol, {"http/protobuf", "http/json"}) == "http/json";
    to.is_gzipped = choice(name_for(signal, "COMPRESSION"), {"none", "gzip"}) == "gzip";
    to.timeout = Duration(count(name_for(signal, "TIMEOUT"), 10'000, 0));
    return to;
  }

  void read_tracing(Destination& to) {
    to.interval = Duration(count("OTEL_BSP_SCHEDULE_DELAY", 5000, 0));
    read_.most_queued = count("OTEL_BSP_MAX_QUEUE_SIZE", 2048);
    read_.most_in_batch = std::min(read_.most_queued, count("OTEL_BSP_MAX_EXPORT_BATCH_SIZE", 512));
    read_.has_content = !std::ranges::contains(
        std::array{"false", "no_content", "event_only"},
        choice("OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT",
               {"false", "true", "no_content", "span_only", "span_and_event", "event_only"}));
    read_.longest_text = count("OTEL_ATTRIBUTE_VALUE_LENGTH_LIMIT", 16'384);
    read_sampler();
    const auto parent = text("TRACEPARENT");
    read_.parent = SpanContext::parse(parent);
    if (read_.parent)
      read_.parent->trace_state = text("TRACESTATE");
    else if (!parent.empty())
      warn(
          "TRACEPARENT is ignored. Write it as 00-TRACE-SPAN-01, with 32 and 16 hexadecimal "
          "digits.");
  }

  void read_sampler() {
    const auto name =
        choice("OTEL_TRACES_SAMPLER",
               {"parentbased_always_on", "parentbased_always_off", "parentbased_traceidratio",
                "always_on", "always_off", "traceidratio"});
    read_.sampler = {name.ends_with("off") ? 0.0 : 1.0, name.starts_with("parentbased")};
    const auto argument = text("OTEL_TRACES_SAMPLER_ARG");
    if (!name.ends_with("ratio") || argument.empty()) return;
    if (const auto ratio = number_in<double>(argument); ratio && *ratio >= 0 && *ratio <= 1)
      read_.sampler.ratio = *ratio;
    else
      warn("OTEL_TRACES_SAMPLER_ARG is ignored. Set it to a number from 0 to 1.");
  }

  void read_metering(Destination& to) {
    to.interval = Duration(count("OTEL_METRIC_EXPORT_INTERVAL", 60'000));
    read_.has_delta_metrics = choice("OTEL_EXPORTER_OTLP_METRICS_TEMPORALITY_PREFERENCE",
                                     {"cumulative", "delta", "lowmemory"}) != "cumulative";
  }

  void read_resource() {
    // Each tree counts by itself, and a backend tells such counts apart by the instance.
    auto& resource = read_.resource = {{key::kServiceName, "rein"},
                                       {key::kServiceVersion, REIN_VERSION},
                                       {key::kServiceInstance, random_id()}};
    const auto pairs = pairs_in(text("OTEL_RESOURCE_ATTRIBUTES"));
    if (std::ranges::any_of(pairs, [](const auto& pair) { return pair.first.empty(); }))
      warn("OTEL_RESOURCE_ATTRIBUTES is ignored. Write it as NAME=VALUE,NAME=VALUE.");
    else
      for (const auto& [name, value] : pairs) resource[name] = value;
    if (const auto name = text("OTEL_SERVICE_NAME"); !name.empty())
      resource[key::kServiceName] = name;
  }

  Variables read_;
};

}  // namespace

Variables Variables::read() { return Reader().read(); }

bool holds_headers(std::string_view name) {
  return name.starts_with(kExporter) && name.ends_with("_HEADERS");
}

std::vector<std::string> secrets_in_headers(std::string_view list) {
  // A header may also name a team or a data set, and such a word must not vanish from all text.
  constexpr std::size_t kShortestSuspected = 16;
  constexpr std::array kTelling{"auth", "key", "token", "secret", "password"};
  std::vector<std::string> secrets;
  for (const auto& [name, value] : pairs_in(list)) {
    auto word = value.substr(value.rfind(' ') + 1);  // Without a scheme such as "Bearer".
    if (word.size() >= kShortestSuspected ||
        std::ranges::any_of(kTelling, [&](auto* part) { return lowered(name).contains(part); }))
      secrets.push_back(std::move(word));
  }
  return secrets;
}

}  // namespace rein::otel
