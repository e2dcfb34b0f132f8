# embed_files(OUTPUT GLOB...) writes the table behind src/base/embedded.hpp into the build folder.
function(embed_files output)
  file(GLOB_RECURSE paths CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} ${ARGN})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${paths})
  set(entries "")
  foreach(path IN LISTS paths)
    file(READ ${PROJECT_SOURCE_DIR}/${path} text)
    string(APPEND entries "      {\"${path}\", R\"embedded(${text})embedded\"},\n")
  endforeach()
  file(CONFIGURE OUTPUT ${output} @ONLY CONTENT [[
#include "base/embedded.hpp"

std::span<const rein::EmbeddedFile> rein::embedded_files() {
  static constexpr EmbeddedFile kFiles[] = {
@entries@  };
  return kFiles;
}
]])
endfunction()
