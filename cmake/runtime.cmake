# What rein loads or starts on first use lives in runtime/, beside the executable: links in the
# build folder, copies in a package. See src/io/runtime_files.hpp.
set(libraries ${CURL_LIBRARY_RELEASE} ${SQLITE} ${LIBGIT2} ${LIBGD} ${LIBXML2_LIBRARY})
set(library_names libcurl.so.4 libsqlite3.so.0 libgit2.so.1.9 libgd.so.3 libxml2.so.16)
file(MAKE_DIRECTORY ${CMAKE_BINARY_DIR}/runtime)
foreach(library name IN ZIP_LISTS libraries library_names)
  file(REAL_PATH ${library} library)
  list(APPEND real_libraries ${library})
  file(CREATE_LINK ${library} ${CMAKE_BINARY_DIR}/runtime/${name} SYMBOLIC)
endforeach()
file(CREATE_LINK ${RIPGREP} ${CMAKE_BINARY_DIR}/runtime/rg SYMBOLIC)
file(CREATE_LINK ${BUBBLEWRAP} ${CMAKE_BINARY_DIR}/runtime/bwrap SYMBOLIC)
# Only a checkout can install llama.cpp itself, so this one is not packaged.
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/scripts/llama-server ${CMAKE_BINARY_DIR}/runtime/llama-server SYMBOLIC)
configure_file(packaging/apparmor-profile runtime/apparmor-profile COPYONLY)

if(REIN_NO_PSL)
  add_library(no-psl SHARED packaging/no_public_suffixes.cpp)
  set_target_properties(no-psl PROPERTIES LIBRARY_OUTPUT_DIRECTORY runtime NO_SONAME ON SKIP_BUILD_RPATH ON)
  target_compile_options(no-psl PRIVATE -fno-sanitize=all)
  target_link_options(no-psl PRIVATE -fno-sanitize=all -nostdlib LINKER:-soname,libpsl.so.5)
  add_dependencies(rein no-psl)
endif()

# Installs FOLDER/runtime, with the libraries that its files and MODULES need. Further arguments go
# to each install().
function(install_runtime folder modules)
  cmake_path(SET runtime NORMALIZE ${folder}/runtime)
  foreach(library name IN ZIP_LISTS real_libraries library_names)
    install(FILES ${library} DESTINATION ${runtime} RENAME ${name} ${ARGN})
  endforeach()
  if(REIN_NO_PSL)
    install(TARGETS no-psl DESTINATION ${runtime} ${ARGN})
  endif()
  install(FILES packaging/apparmor-profile DESTINATION ${runtime} ${ARGN})
  install(PROGRAMS ${RIPGREP} ${BUBBLEWRAP} DESTINATION ${runtime} ${ARGN})
  install(CODE "
    set(folder \"\${CMAKE_INSTALL_PREFIX}/${folder}\")
    set(bubblewrap \"${BUBBLEWRAP}\")
    set(modules \"${modules}\")
    set(libraries \"${real_libraries}\")" ${ARGN})
  install(CODE [[
    # ripgrep and bubblewrap look for their libraries in ../lib.
    file(CREATE_LINK runtime "$ENV{DESTDIR}${folder}/lib" SYMBOLIC)
    file(RPATH_REMOVE FILE "$ENV{DESTDIR}${folder}/runtime/libno-psl.so")
    if(POLICY CMP0207)
      cmake_policy(SET CMP0207 NEW)
    endif()
    file(GET_RUNTIME_DEPENDENCIES EXECUTABLES ${bubblewrap} MODULES ${modules} LIBRARIES ${libraries}
      RESOLVED_DEPENDENCIES_VAR needed
      PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|m|dl|rt|pthread|resolv)\\.so")
    file(INSTALL ${needed} DESTINATION "${folder}/runtime" FOLLOW_SYMLINK_CHAIN)
  ]] ${ARGN})
endfunction()

install(TARGETS rein DESTINATION .)
# The toolchain's compiler adds its own library folder, which a user's machine does not have.
install(CODE [[file(RPATH_REMOVE FILE ${CMAKE_INSTALL_PREFIX}/rein)]])
install(FILES README.md LICENSE DESTINATION .)
install_runtime(. $<TARGET_FILE:rein-layout>)

install(CODE [[
  set(share ${CMAKE_INSTALL_PREFIX}/share)
  set(files man/man1/rein.1 bash-completion/completions/rein zsh/site-functions/_rein fish/vendor_completions.d/rein.fish)
  set(commands man "completions bash" "completions zsh" "completions fish")
  foreach(file command IN ZIP_LISTS files commands)
    separate_arguments(command)
    execute_process(COMMAND $<TARGET_FILE:rein> ${command} OUTPUT_VARIABLE text COMMAND_ERROR_IS_FATAL ANY)
    file(WRITE ${share}/${file} "${text}")
  endforeach()
]])

set(CPACK_GENERATOR TGZ)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_FILE_NAME rein-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
include(CPack)
