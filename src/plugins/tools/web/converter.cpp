#include "plugins/tools/web/converter.hpp"

#include "base/text.hpp"
#include "io/confined_job.hpp"
#include "io/libcurl.hpp"
#include "plugins/tools/web/markdown.hpp"

namespace rein {
namespace {

constexpr Duration kLongestConversion = std::chrono::seconds(20);
constexpr std::size_t kLargestOutput = 32U << 20U;

template <class Head>
std::string with_head(const Head& head, std::string bytes) {
  return std::move(bytes.insert(0, json_text(to_json(head)) + '\n'));
}

template <class Head>
Head take_head(std::string& bytes) {
  const auto end = bytes.find('\n');
  const auto head = parse_json(std::string_view(bytes).substr(0, end)).value_or(Json());
  bytes.erase(0, end + 1);
  return from_json<Head>(head).value_or(Head{});
}

Result<std::string> convert_input() {
  auto html = read_job_input();
  const auto source = take_head<PageSource>(html);
  if (const auto xml = load_libxml2(); !xml) return fail(xml.error());
  if (const auto& curl = libcurl(); !curl) return fail(curl.error());
  if (!allow_only_computing()) return fail(kBadPage, "Its parser cannot be confined here.");
  const auto document = parse_html(html, source.charset);
  auto page = markdown_of(document.root, source);
  if (!document.cut_because.empty())
    page.flaw = formatted("The end of the page is missing, since {}.", document.cut_because);
  return with_head(page, std::exchange(page.text, {}));
}

}  // namespace

void PageSource::describe(Fields<PageSource>& fields) {
  fields.required("url", &PageSource::url);
  fields.required("fragment", &PageSource::fragment);
  fields.required("charset", &PageSource::charset);
  fields.required("keepsAll", &PageSource::keeps_all);
}

void PageText::describe(Fields<PageText>& fields) {
  fields.required("title", &PageText::title);
  fields.required("start", &PageText::start);
  fields.required("flaw", &PageText::flaw);
}

Task<Result<PageText>> convert_page(PageSource source, std::string html, Stop stop) {
  auto end = co_await run_confined(
      {kConvertPageCommand, with_head(source, std::move(html)), kLargestOutput, kLongestConversion},
      stop);
  if (stop.requested()) co_return fail(kAborted, "The request was cancelled.");
  auto answer =
      end ? std::move(end->answer).value_or(fail(kBadPage, "It is too large or too tangled."))
          : fail(kInternal, "{}.", end.error().message);
  if (!answer) {
    co_return fail(kBadPage,
                   R"(The page could not be converted. {} "view": "source" gives its HTML.)",
                   answer.error().message);
  }
  auto page = take_head<PageText>(*answer);
  page.text = std::move(*answer);
  co_return page;
}

void run_page_converter() { end_job(convert_input()); }

}  // namespace rein
