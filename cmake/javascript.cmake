# The TypeScript of js/, bundled and compiled to QuickJS bytecode, which the engine includes.
find_library(QUICKJS libquickjs.a PATH_SUFFIXES quickjs REQUIRED)
find_program(QJSC qjsc REQUIRED)
find_program(ESBUILD esbuild REQUIRED)
find_program(NPM npm REQUIRED)

set(js ${CMAKE_BINARY_DIR}/js)
file(MAKE_DIRECTORY ${js})
add_custom_command(OUTPUT ${js}/node_modules/.package-lock.json
  COMMAND ${CMAKE_COMMAND} -E copy package.json package-lock.json .npmrc ${js}
  COMMAND ${NPM} ci --prefix ${js} --omit=dev --silent
  COMMAND ${CMAKE_COMMAND} -E chdir ${js}/node_modules/sucrase/dist/esm
    ${CMAKE_COMMAND} -P ${PROJECT_SOURCE_DIR}/cmake/trim_sucrase.cmake
  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} DEPENDS package-lock.json cmake/trim_sucrase.cmake)

file(GLOB js_sources CONFIGURE_DEPENDS js/*.ts)
foreach(name strip script plugin)
  add_custom_command(OUTPUT ${js}/${name}.inc
    COMMAND ${ESBUILD} ${PROJECT_SOURCE_DIR}/js/${name}.ts --bundle --minify --format=iife --target=es2023
      --alias:sucrase=./node_modules/sucrase/dist/esm/index.js --log-level=warning --outfile=${name}.js
    COMMAND ${QJSC} -c -s -N ${name}_bytecode -o ${name}.inc ${name}.js
    WORKING_DIRECTORY ${js} DEPENDS ${js_sources} ${js}/node_modules/.package-lock.json)
  target_sources(rein-core PRIVATE ${js}/${name}.inc)
endforeach()
# QuickJS's constants are compound literals of C.
set_source_files_properties(src/io/javascript/engine.cpp PROPERTIES COMPILE_OPTIONS "-isystem;${js};-Wno-pedantic;-Wno-c99-extensions")
target_link_libraries(rein-core PRIVATE ${QUICKJS})
