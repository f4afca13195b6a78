cmake_minimum_required(VERSION 3.18)
project(shardvet VERSION 0.2.0 LANGUAGES C CXX
        DESCRIPTION "A streaming checker and converter for training data")

set(SHARDVET_CUDA AUTO CACHE STRING "Build the GPU path: ON, OFF, or AUTO if there is a toolkit")
set(SHARDVET_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")
option(SHARDVET_WERROR "Treat warnings as errors" OFF)
option(SHARDVET_TESTS "Build the tests" OFF)
option(SHARDVET_PYTHON "Build the Python package" OFF)

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

include(cmake/libraries.cmake)

# What every target of ours is compiled with.
add_library(settings INTERFACE)
target_include_directories(settings INTERFACE ${PROJECT_SOURCE_DIR})
target_compile_definitions(settings INTERFACE
  $<$<COMPILE_LANGUAGE:C>:_GNU_SOURCE> _FILE_OFFSET_BITS=64 SHARDVET_VERSION="${PROJECT_VERSION}")
set(warnings -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla)
if(SHARDVET_WERROR)
  list(APPEND warnings -Werror)
endif()
target_compile_options(settings INTERFACE "$<$<COMPILE_LANGUAGE:C>:${warnings}>")
# A product fused with a sum rounds differently, and all devices must agree to the bit.
target_compile_options(settings INTERFACE
  $<IF:$<COMPILE_LANGUAGE:CUDA>,--fmad=false,-ffp-contract=off>)
target_link_libraries(settings INTERFACE system_libraries ${CMAKE_DL_LIBS})
if(SHARDVET_SANITIZE)
  set(sanitize -fsanitize=${SHARDVET_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  target_compile_options(settings INTERFACE "$<$<COMPILE_LANGUAGE:C>:${sanitize}>")
  target_link_options(settings INTERFACE ${sanitize})
endif()

file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS base/*.c kernels/*.c formats/*.c src/*.c)
file(GLOB cli_sources CONFIGURE_DEPENDS src/cli/*.c)
file(GLOB manual_sources CONFIGURE_DEPENDS src/cli/manual/*.c)
file(GLOB_RECURSE avx2_sources CONFIGURE_DEPENDS kernels/*_avx2.c)
file(GLOB_RECURSE avx512_sources CONFIGURE_DEPENDS kernels/*_avx512.c)
list(REMOVE_ITEM core_sources ${cli_sources} ${manual_sources} ${PROJECT_SOURCE_DIR}/kernels/cuda/absent.c)

# Only these files may use the wider instructions; kernels/compute.c asks the CPU before they run.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64|amd64)$")
  set_source_files_properties(${avx2_sources} PROPERTIES COMPILE_OPTIONS "-mavx2;-mbmi;-mbmi2;-mlzcnt;-mfma;-mf16c")
  set_source_files_properties(${avx512_sources} PROPERTIES COMPILE_OPTIONS
    "-mbmi2;-mavx512f;-mavx512bw;-mavx512vbmi;-mavx512vbmi2;-mavx512vpopcntdq")
else()
  list(REMOVE_ITEM core_sources ${avx2_sources} ${avx512_sources})
endif()

add_library(core OBJECT ${core_sources})
target_link_libraries(core PUBLIC settings)
# The one C++ file wraps fast_float. It needs nothing of the C++ runtime.
target_sources(core PRIVATE formats/arrays/csv/decimals.cpp)
set_target_properties(core PROPERTIES CXX_STANDARD 17 CXX_VISIBILITY_PRESET hidden)
list(FILTER warnings EXCLUDE REGEX prototypes)
target_compile_options(core PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:-fno-exceptions;${warnings};${sanitize}>")
# base/shortage.h says why these calls are wrapped.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS base/shortage_wraps.c)
file(READ base/shortage_wraps.c wraps)
string(REGEX MATCHALL "\n(WRAP|DECLARE)\\([^,]+, [a-z0-9_]+" watched "${wraps}")
list(TRANSFORM watched REPLACE "^[^,]+, " LINKER:--wrap=)
target_link_options(core INTERFACE ${watched} LINKER:-z,nodelete)
add_library(cli OBJECT ${cli_sources})
target_link_libraries(cli PUBLIC settings)
include(cmake/gpu.cmake)
include(cmake/probe.cmake)

add_library(library SHARED)
target_link_libraries(library PRIVATE core gpu)
target_link_options(library PRIVATE LINKER:--exclude-libs,ALL)
set_target_properties(library PROPERTIES OUTPUT_NAME shardvet EXPORT_NAME shardvet
                      VERSION ${PROJECT_VERSION} SOVERSION 0)
add_library(shardvet::shardvet ALIAS library)

# The program holds its own copy of the library, so that it can be moved about as one file.
add_executable(shardvet)
target_link_libraries(shardvet PRIVATE cli core gpu)

add_executable(write_manual ${manual_sources})
target_link_libraries(write_manual PRIVATE core gpu)
add_custom_command(OUTPUT shardvet.1 shardvet.bash options.jsonl
                   COMMAND write_manual shardvet.1 shardvet.bash options.jsonl DEPENDS write_manual)
add_custom_target(manual ALL DEPENDS shardvet.1 shardvet.bash)

include(cmake/plugins.cmake)
include(cmake/install.cmake)
if(SHARDVET_PYTHON)
  include(cmake/python.cmake)
endif()
if(SHARDVET_TESTS)
  add_subdirectory(tests)
endif()
