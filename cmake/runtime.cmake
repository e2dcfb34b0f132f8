# What rein loads or starts on first use lives in runtime/, beside the executable: links in the
# build folder, copies in a package. See src/io/runtime_files.hpp.
file(REAL_PATH ${CURL_LIBRARY_RELEASE} curl_library)
file(MAKE_DIRECTORY ${CMAKE_BINARY_DIR}/runtime)
file(CREATE_LINK ${curl_library} ${CMAKE_BINARY_DIR}/runtime/libcurl.so.4 SYMBOLIC)
file(CREATE_LINK ${RIPGREP} ${CMAKE_BINARY_DIR}/runtime/rg SYMBOLIC)
file(CREATE_LINK ${BUBBLEWRAP} ${CMAKE_BINARY_DIR}/runtime/bwrap SYMBOLIC)
configure_file(packaging/apparmor-profile runtime/apparmor-profile COPYONLY)

install(TARGETS rein DESTINATION .)
install(FILES README.md LICENSE DESTINATION .)
install(FILES packaging/apparmor-profile DESTINATION runtime)
# These two look for their libraries in ../lib.
install(PROGRAMS ${RIPGREP} ${BUBBLEWRAP} DESTINATION runtime)
install(CODE [[file(CREATE_LINK runtime ${CMAKE_INSTALL_PREFIX}/lib SYMBOLIC)]])
install(CODE "set(bubblewrap \"${BUBBLEWRAP}\")")
install(CODE "set(curl_library \"${curl_library}\")")
install(CODE [[
  # The toolchain's compiler adds its own library folder, which a user's machine does not have.
  file(RPATH_REMOVE FILE ${CMAKE_INSTALL_PREFIX}/rein)
  if(POLICY CMP0207)
    cmake_policy(SET CMP0207 NEW)
  endif()
  file(GET_RUNTIME_DEPENDENCIES EXECUTABLES ${bubblewrap} LIBRARIES ${curl_library}
    RESOLVED_DEPENDENCIES_VAR needed
    PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|m|dl|rt|pthread|resolv)\\.so")
  file(INSTALL ${needed} DESTINATION ${CMAKE_INSTALL_PREFIX}/runtime FOLLOW_SYMLINK_CHAIN)
  file(INSTALL ${curl_library} DESTINATION ${CMAKE_INSTALL_PREFIX}/runtime RENAME libcurl.so.4)
]])

set(CPACK_GENERATOR TGZ)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_FILE_NAME rein-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
include(CPack)
