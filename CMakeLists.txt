cmake_minimum_required(VERSION 3.22)
project(perfdeck VERSION 0.2.0 LANGUAGES C
        DESCRIPTION "Report server for GPU profiles and benchmark results")

option(PERFDECK_WERROR "Treat warnings as errors" OFF)
option(PERFDECK_TESTS "Build the unit tests" OFF)
set(PERFDECK_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_FLAGS_RELEASE "-O2")
set(CMAKE_C_STANDARD 11)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
pkg_check_modules(LIBRARIES REQUIRED IMPORTED_TARGET
  glib-2.0>=2.74 jansson libarchive libcurl libelf libisal libmicrohttpd libxxhash sqlite3)
find_library(CSV_LIBRARY csv REQUIRED)
find_library(IBERTY_LIBRARY iberty REQUIRED)
find_library(NANOPB_LIBRARY protobuf-nanopb REQUIRED)

add_library(common INTERFACE)
target_include_directories(common INTERFACE include)
target_compile_definitions(common INTERFACE _GNU_SOURCE PERFDECK_VERSION="${PROJECT_VERSION}")
# -fwrapv: sums of absurd times from a damaged file must be wrong at worst, never undefined.
target_compile_options(common INTERFACE
  -Wall -Wextra -Wshadow -Wformat=2 -Wvla -Wstrict-prototypes -Wmissing-prototypes
  -Wno-missing-field-initializers -fstack-protector-strong -fwrapv
  $<$<BOOL:${PERFDECK_WERROR}>:-Werror>)
target_link_libraries(common INTERFACE
  PkgConfig::LIBRARIES ${CSV_LIBRARY} ${IBERTY_LIBRARY} ${NANOPB_LIBRARY} Threads::Threads m)
if(PERFDECK_SANITIZE)
  target_compile_options(common INTERFACE
    -fsanitize=${PERFDECK_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer -g1 -O1)
  target_link_options(common INTERFACE -fsanitize=${PERFDECK_SANITIZE})
endif()
if(PERFDECK_SANITIZE MATCHES address)
  # Relocating the sanitizers' tables is a fifth of a short run, and the tests make thousands.
  target_link_options(common INTERFACE -no-pie)
endif()

include(cmake/parts.cmake)
include(cmake/embed.cmake)
include(cmake/web.cmake)

file(GLOB_RECURSE DATA_FILES CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/server
     server/*.tsv server/*.sql)
foreach(name IN LISTS DATA_FILES)
  perfdeck_embed(${name} ${PROJECT_SOURCE_DIR}/server/${name})
endforeach()
perfdeck_write_embedded(EMBEDDED_SOURCE)

perfdeck_part_sources(PART_SOURCES)
add_library(parts OBJECT ${PART_SOURCES} ${EMBEDDED_SOURCE})
target_link_libraries(parts PUBLIC common)
add_dependencies(parts part_order)
if(PERFDECK_SANITIZE)
  # A third of compiling is these headers. Plain builds go without, as clang-tidy reads their
  # commands and cannot read GCC's precompiled headers.
  target_precompile_headers(parts PRIVATE <glib.h> <jansson.h>)
endif()

add_executable(perfdeck server/main.c)
target_link_libraries(perfdeck PRIVATE parts)

if(PERFDECK_TESTS)
  file(GLOB UNIT_SOURCES CONFIGURE_DEPENDS tests/unit/*.c)
  add_executable(unit-tests ${UNIT_SOURCES})
  target_include_directories(unit-tests PRIVATE server)
  target_link_libraries(unit-tests PRIVATE parts)
endif()

include(cmake/fuzz.cmake)
include(cmake/install.cmake)
