# Finds the system's libraries, or says how to install those that are missing.

set(missing_packages "")
find_package(Threads REQUIRED)
find_package(PkgConfig QUIET)
if(NOT PKG_CONFIG_FOUND)
  list(APPEND missing_packages pkg-config)
endif()

# Each is a module of pkg-config and its Debian package.
set(modules "")
foreach(pair inih:libinih-dev jansson:libjansson-dev libarchive:libarchive-dev libjpeg:libjpeg-dev
             liblzma:liblzma-dev libpng:libpng-dev libtiff-4:libtiff-dev
             libutf8proc>=2.2:libutf8proc-dev libwebp:libwebp-dev libwebpdemux:libwebp-dev
             libxxhash>=0.8:libxxhash-dev libzstd>=1.4:libzstd-dev popt>=1.16:libpopt-dev
             libisal:libisal-dev expat:libexpat1-dev yaml-0.1:libyaml-dev liblzf:liblzf-dev
             zlib:zlib1g-dev)
  string(REPLACE ":" ";" pair ${pair})
  list(GET pair 0 module)
  list(GET pair 1 package)
  list(APPEND modules ${module})
  string(REPLACE ">=" " >= " request ${module})
  execute_process(COMMAND ${PKG_CONFIG_EXECUTABLE} --exists ${request} RESULT_VARIABLE status)
  if(NOT status EQUAL 0)
    list(APPEND missing_packages ${package})
  endif()
endforeach()

# These have no pkg-config file on some systems.
foreach(pair bz2:bzlib.h csv:csv.h deflate:libdeflate.h gif:gif_lib.h)
  string(REPLACE ":" ";" pair ${pair})
  list(GET pair 0 name)
  list(GET pair 1 header)
  find_library(${name}_LIBRARY ${name})
  find_path(${name}_INCLUDE_DIR ${header})
  if(NOT ${name}_LIBRARY OR NOT ${name}_INCLUDE_DIR)
    list(APPEND missing_packages lib${name}-dev)
  endif()
endforeach()

find_path(fast_float_INCLUDE_DIR fast_float/fast_float.h)
if(NOT fast_float_INCLUDE_DIR)
  list(APPEND missing_packages libfast-float-dev)
endif()

if(SHARDVET_PYTHON)
  find_package(Python 3.10 QUIET COMPONENTS Interpreter Development.Module)
  if(NOT Python_FOUND)
    list(APPEND missing_packages python3-dev)
  endif()
endif()

if(missing_packages)
  list(REMOVE_DUPLICATES missing_packages)
  list(JOIN missing_packages " " packages)
  message(FATAL_ERROR "shardvet needs system libraries that are missing. On Debian or Ubuntu, run:\n"
                      "    sudo apt-get install ${packages}\n")
endif()

pkg_check_modules(LIBRARIES QUIET REQUIRED IMPORTED_TARGET ${modules})
add_library(system_libraries INTERFACE)
target_include_directories(system_libraries SYSTEM INTERFACE
  ${bz2_INCLUDE_DIR} ${csv_INCLUDE_DIR} ${deflate_INCLUDE_DIR} ${fast_float_INCLUDE_DIR} ${gif_INCLUDE_DIR})
target_link_libraries(system_libraries INTERFACE
  PkgConfig::LIBRARIES ${bz2_LIBRARY} ${csv_LIBRARY} ${deflate_LIBRARY} ${gif_LIBRARY} Threads::Threads m)
