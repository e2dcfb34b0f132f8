#include "app/roles.hpp"

#include <initializer_list>

#include "app/helper_roles.hpp"

namespace rein {

void take_sandbox_role(int argc, char** argv) {
  for (const auto role : {sandbox_role, keeper_role, javascript_role, image_role, page_role})
    role(argc, argv);
}

}  // namespace rein
