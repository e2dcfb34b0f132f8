#include "api/api.hpp"
#include "base/text.hpp"
#include "frontends/manage/commands.hpp"
#include "seams/sandbox.hpp"

namespace rein {
namespace {

Task<Result<ExitCode>> doctor(Invoked& invoked) {
  const auto session = co_await invoked.service<Api>().call(CreateSession{invoked.folder});
  const auto model = session ? formatted("{}/{}.", session->model.provider, session->model.model)
                             : session.error().message;
  const auto sandbox = co_await invoked.service<Sandbox>().diagnose(invoked.folder);
  const auto printed = co_await invoked.print(
      formatted("Model: {}\n{}\n", model,
                sandbox ? *sandbox : "Sandbox: not usable. " + sandbox.error().message));
  co_return sandbox ? done_after(printed) : ExitCode::failed;
}

}  // namespace

Subcommand doctor_command() {
  return {"doctor",
          "Check the set-up, and say what the sandbox enforces here",
          &doctor,
          Setup::agent,
          {Api::kService, Sandbox::kService}};
}

}  // namespace rein
