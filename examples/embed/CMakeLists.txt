cmake_minimum_required(VERSION 3.25)
project(stockroom LANGUAGES CXX)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)

find_package(rein 0.1 REQUIRED)

add_executable(stockroom main.cpp)
target_link_libraries(stockroom PRIVATE rein::rein)
install(TARGETS stockroom DESTINATION stockroom)
rein_add_runtime(stockroom DESTINATION stockroom)
