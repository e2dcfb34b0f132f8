// An agent that can look up this program's stock and write files in the sandbox, and nothing else.
//
//   stockroom "Write what we have to order to order.txt"
#include <iostream>
#include <map>
#include <rein/app/harness.hpp>
#include <rein/plugins/policy/approvals/plugin.hpp>
#include <rein/plugins/providers/sandbox/plugin.hpp>
#include <rein/plugins/tools/files/plugin.hpp>
#include <rein/seams/prompt.hpp>
#include <rein/seams/tools.hpp>
#include <span>

namespace {

using Stock = std::map<std::string, int>;

struct CountStock {
  static constexpr rein::ToolInfo kInfo{"count_stock", "How many of an item are in stock.",
                                        rein::ToolMode::parallel};

  struct Args {
    std::string item;
    static void describe(rein::Fields<Args>& fields) {
      fields.required("item", &Args::item, "bolts or nuts.");
    }
  };

  rein::Task<rein::Result<rein::ToolOutput>> run(Args args, rein::ToolCall& /*call*/) const {
    const auto found = stock.find(args.item);
    if (found == stock.end()) co_return rein::fail("NO_ITEM", "We do not keep {}.", args.item);
    co_return rein::ToolOutput::text(std::to_string(found->second));
  }

  const Stock& stock;
};

rein::Plugin stock_plugin(const Stock& stock) {
  return rein::make_plugin("stock", [&stock](rein::Scope& scope, rein::Empty /*config*/,
                                             rein::Tools& tools, rein::Prompt& prompt) {
    return prompt.add(scope, "job", {.text = "You run a stockroom. We want 100 of each item."})
        .and_then([&] { return tools.add(scope, CountStock{stock}); });
  });
}

}  // namespace

int main(int argc, char** argv) {
  const Stock stock{{"bolts", 12}, {"nuts", 340}};
  rein::Harness harness(argc, argv, {rein::sandbox_role});
  harness.add_provider("deepseek")
      .add(rein::approvals_plugin())
      .add(rein::sandbox_plugin())
      .add(rein::fs_sandbox_plugin())
      .add(rein::write_tool_plugin())
      .add(stock_plugin(stock));

  for (const char* task : std::span(argv + 1, argv + argc)) {
    const auto result = harness.run(task);
    if (!result || result->reason != rein::Reason::completed) {
      std::cerr << (result ? result->detail : result.error().message) << '\n';
      return 1;
    }
    std::cout << result->text << '\n';
  }
}
