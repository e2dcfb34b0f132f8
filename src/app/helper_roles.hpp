// Some plugins start the executable again, as a helper. Each role is a function of its own, so that
// a program links only those of the plugins that it has.
#pragma once

namespace rein {

/// If the command line asks for this helper, the process becomes it, and the call never returns.
using HelperRole = void (*)(int argc, char** argv);

/// For `sandbox`: its launcher, its worker and its `git`.
void sandbox_role(int argc, char** argv);
/// For `host-programs`.
void keeper_role(int argc, char** argv);
/// For `code-mode`, `tool-workflow` and plugins in TypeScript.
void javascript_role(int argc, char** argv);
/// For `images`.
void image_role(int argc, char** argv);
/// For `tool-web-fetch`.
void page_role(int argc, char** argv);

/// The name of the role that the command line asks for, or null.
const char* role_asked_for(int argc, char** argv);

}  // namespace rein
