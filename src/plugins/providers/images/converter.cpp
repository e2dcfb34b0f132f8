#include "plugins/providers/images/converter.hpp"

#include "base/text.hpp"
#include "io/confined_job.hpp"
#include "plugins/providers/images/libgd.hpp"
#include "seams/images.hpp"

namespace rein {
namespace {

constexpr Duration kLongestConversion = std::chrono::seconds(60);
constexpr std::size_t kLargestOutput = 4U << 20U;

Result<ConvertedImage> image_in(std::string_view output) {
  const auto sides = split(output.substr(0, output.find('\n')), ' ');
  const auto side = [&](std::size_t i) {
    return i < sides.size() ? from_json<int>(Json(sides[i])).value_or(0) : 0;
  };
  const auto bytes = output.substr(output.find('\n') + 1);
  if (side(0) < 1 || side(1) < 1) return fail(kBadImage, "could not be converted.");
  return ConvertedImage{std::string(bytes),
                        bytes.starts_with("\x89PNG") ? "image/png" : "image/jpeg", side(0),
                        side(1)};
}

Result<ConvertedImage> convert_input() {
  const auto bytes = read_job_input();
  const auto gd = load_libgd();
  if (!gd) return fail(kBadImage, "could not be converted. {}", gd.error().message);
  if (!allow_only_computing())
    return fail(kBadImage, "was not converted, since its decoder cannot be confined here.");
  return convert_with_libgd(bytes);
}

}  // namespace

Task<Result<ConvertedImage>> convert_image(std::string bytes, Stop stop) {
  const auto end = co_await run_confined(
      {kConvertImageCommand, std::move(bytes), kLargestOutput, kLongestConversion}, stop);
  if (!end) co_return fail(kInternal, "could not be converted: {}.", end.error().message);
  if (stop.requested()) co_return fail(kAborted, "was not read, since the turn was cancelled.");
  const auto answer = end->answer.value_or(fail(kBadImage, "is damaged, or too large to decode."));
  co_return answer ? image_in(*answer) : fail(kBadImage, "{}", answer.error().message);
}

void run_image_converter() {
  end_job(convert_input().transform([](const ConvertedImage& image) {
    return formatted("{} {}\n{}", image.width, image.height, image.bytes);
  }));
}

}  // namespace rein
