#pragma once

#include <string>

#include "model/reply.hpp"
#include "model/request.hpp"
#include "plugins/bridges/otel/span.hpp"
#include "seams/credentials.hpp"

namespace rein::otel {

/// The only way onto a span for what a user, a model or a tool wrote. Unless content was asked for,
/// it adds nothing. Each text has known secrets taken out, and is then cut.
class Content {
 public:
  Content(Credentials& credentials, bool is_wanted, std::size_t longest_text)
      : credentials_(credentials), is_wanted_(is_wanted), longest_text_(longest_text) {}

  bool is_wanted_for(const Span& span) const { return is_wanted_ && span.context.is_sampled; }

  /// The system prompt and the tools.
  void add_header(Span& span, const RequestHeader& header) const;
  /// Only the messages after the last reply, so that the cost does not grow with the session.
  void add_input(Span& span, const Request& request) const;
  void add_output(Span& span, const std::vector<Block>& reply,
                  std::string_view finish_reason) const;
  void add_call(Span& span, const Json& arguments, const std::string& result) const;
  /// Marks the span as failed in any case.
  void add_error(Span& span, const std::string& message) const;

 private:
  /// A string as it is, and anything else as JSON.
  std::string cleaned(Json value) const;

  Credentials& credentials_;
  bool is_wanted_;
  std::size_t longest_text_;
};

}  // namespace rein::otel
