# The CMake package that docs/library.md describes. It is a component that has to be asked for, so
# the user's tarball has none of it.
include(CMakePackageConfigHelpers)
set(only_library COMPONENT library EXCLUDE_FROM_ALL)

# In the order of linking. Those that are static go with the package.
set(package_libraries [[${_rein_folder}/librein-core.a]])
install(TARGETS rein-core ARCHIVE DESTINATION lib/rein ${only_library})
foreach(library ${ZSTD} ${ZLIB} ${YAML_CPP} ${QUICKJS} ${CMARK_EXTENSIONS} ${CMARK})
  if(library MATCHES "\\.a$")
    cmake_path(GET library FILENAME name)
    file(REAL_PATH ${library} library)
    install(FILES ${library} DESTINATION lib/rein RENAME ${name} ${only_library})
    set(library "\${_rein_folder}/${name}")
  endif()
  list(APPEND package_libraries ${library})
endforeach()

install_runtime(lib/rein "" ${only_library})
install(FILES LICENSE DESTINATION lib/rein ${only_library})

install(CODE "set(sources \"${PROJECT_SOURCE_DIR}/src\")" ${only_library})
install(SCRIPT cmake/install_headers.cmake ${only_library})

file(STRINGS ${BOOST_HEADERS}/boost/version.hpp boost_version REGEX "define BOOST_LIB_VERSION")
string(REGEX MATCH "[0-9]+_[0-9_]+" boost_version "${boost_version}")
configure_file(cmake/rein-config.cmake.in rein-config.cmake @ONLY)
write_basic_package_version_file(rein-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${CMAKE_BINARY_DIR}/rein-config.cmake ${CMAKE_BINARY_DIR}/rein-config-version.cmake
  DESTINATION lib/cmake/rein ${only_library})
