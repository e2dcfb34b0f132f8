# Run at install time, with `sources` set. Each include of rein's own gets "rein/" before it, so that
# folders such as base/ and io/ cannot be mistaken for those of the program that uses them.
set(destination "$ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}/include/rein")
file(REMOVE_RECURSE "${destination}")
file(GLOB_RECURSE headers RELATIVE "${sources}" "${sources}/*.hpp")
list(FILTER headers EXCLUDE REGEX "^frontends/")
# The rest of app/ is the command line.
set(for_programs app/harness.hpp app/helper_roles.hpp)
list(FILTER headers EXCLUDE REGEX "^app/")
foreach(header IN LISTS headers for_programs)
  file(READ "${sources}/${header}" text)
  string(REPLACE "#include \"" "#include \"rein/" text "${text}")
  file(WRITE "${destination}/${header}" "${text}")
endforeach()
