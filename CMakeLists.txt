cmake_minimum_required(VERSION 3.25)
project(rein VERSION 0.1.0 LANGUAGES CXX)

option(REIN_STATIC_RUNTIME "Link the C++ runtime into rein, which saves 0.5 ms of each start" OFF)
option(REIN_NO_PSL "Keep the pinned libcurl from loading libpsl, which saves 2 ms of each run" OFF)
option(REIN_TESTS "Build the tests and benchmarks" ON)

set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-missing-field-initializers)

find_package(Threads REQUIRED)
find_package(CURL REQUIRED)
find_package(LibXml2 2.14 REQUIRED)
find_package(CLI11 REQUIRED)
find_path(BOOST_HEADERS boost/hash2/blake2.hpp REQUIRED)
find_library(ZSTD NAMES libzstd.a zstd REQUIRED)
find_library(ZLIB NAMES libz.a z REQUIRED)
find_library(YAML_CPP NAMES libyaml-cpp.a yaml-cpp REQUIRED)
find_library(SQLITE sqlite3 REQUIRED)
find_library(LIBGIT2 git2 REQUIRED)
find_library(LIBGD gd REQUIRED)
find_program(RIPGREP rg REQUIRED)
find_program(BUBBLEWRAP bwrap REQUIRED)

include(cmake/embed.cmake)
embed_files(embedded_files.cpp assets/* bundles/* prompts/* examples/demo/* examples/plugins/*.ts
  examples/plugins/*.py sdk/plugin/*)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.cpp)
list(FILTER sources EXCLUDE REGEX "/(app/main|ftxui_module)\\.cpp$")
add_library(rein-core STATIC ${sources} ${CMAKE_BINARY_DIR}/embedded_files.cpp)
target_include_directories(rein-core PUBLIC src)
target_include_directories(rein-core SYSTEM PUBLIC ${BOOST_HEADERS} ${CURL_INCLUDE_DIRS})
target_compile_definitions(rein-core PUBLIC
  BOOST_JSON_NO_LIB YAML_CPP_STATIC_DEFINE REIN_VERSION="${PROJECT_VERSION}")
target_precompile_headers(rein-core PRIVATE src/base/precompiled.hpp)
target_link_libraries(rein-core PUBLIC ${ZSTD} ${ZLIB} ${YAML_CPP} Threads::Threads ${CMAKE_DL_LIBS})
target_include_directories(rein-core SYSTEM PRIVATE
  $<TARGET_PROPERTY:CLI11::CLI11,INTERFACE_INCLUDE_DIRECTORIES>)
set_source_files_properties(src/plugins/tools/web/html.cpp PROPERTIES
  COMPILE_OPTIONS "-isystem;${LIBXML2_INCLUDE_DIR}")

add_executable(rein src/app/main.cpp)
target_link_libraries(rein PRIVATE rein-core)
if(REIN_STATIC_RUNTIME)
  target_link_options(rein PRIVATE
    -static-libstdc++ -static-libgcc LINKER:--as-needed,--gc-sections,--exclude-libs,ALL)
endif()

include(cmake/javascript.cmake)
include(cmake/terminal_ui.cmake)
include(cmake/runtime.cmake)
include(cmake/library.cmake)

if(REIN_TESTS)
  include(cmake/tests.cmake)
endif()
