# The plug-ins for Parquet and Arrow, and for HDF5. Each is built if its library is found. They lie
# in lib/shardvet-plugins, where formats/io/plugins.c looks for them.

option(SHARDVET_PLUGINS "Build the plug-ins whose libraries are found" ON)
set(SHARDVET_PYARROW "" CACHE PATH "An unpacked pyarrow package, for a system without Arrow C++")
set(plugin_folder ${PROJECT_BINARY_DIR}/lib/shardvet-plugins)
file(MAKE_DIRECTORY ${plugin_folder})
add_custom_target(plugins ALL)
add_dependencies(shardvet plugins)

function(finish_plugin target)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR})
  target_compile_definitions(${target} PRIVATE _FILE_OFFSET_BITS=64 SHARDVET_VERSION="${PROJECT_VERSION}")
  target_compile_options(${target} PRIVATE ${warnings})
  set_target_properties(${target} PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${plugin_folder}
                        RUNTIME_OUTPUT_DIRECTORY ${plugin_folder})
  add_dependencies(plugins ${target})
endfunction()

# Sets `pyarrow` to the package that scripts/common.sh has downloaded, or that pip builds with.
function(find_pyarrow)
  set(folder ${SHARDVET_PYARROW})
  if(NOT folder AND SKBUILD)
    execute_process(COMMAND ${Python_EXECUTABLE} -c "import pyarrow; print(pyarrow.__path__[0], end='')"
                    OUTPUT_VARIABLE folder ERROR_QUIET)
  elseif(NOT folder)
    set(folder ${PROJECT_SOURCE_DIR}/build-arrow/pyarrow)
  endif()
  if(EXISTS ${folder}/include/parquet)
    set(pyarrow ${folder} PARENT_SCOPE)
  endif()
endfunction()

if(SHARDVET_PLUGINS)
  if(NOT SHARDVET_PYARROW AND NOT SKBUILD)
    find_package(Parquet 27 QUIET)
  endif()
  find_pyarrow()
  pkg_check_modules(HDF5 QUIET hdf5>=1.10.5)
  find_library(hdf5_LIBRARY NAMES libhdf5.a hdf5 HINTS ${HDF5_LIBRARY_DIRS})
  find_library(sz_LIBRARY sz)
endif()

if(SHARDVET_PLUGINS AND (Parquet_FOUND OR pyarrow))
  file(GLOB arrow_sources CONFIGURE_DEPENDS plugins/arrow/*.cpp)
  add_library(arrow_plugin MODULE ${arrow_sources})
  finish_plugin(arrow_plugin)
  set_target_properties(arrow_plugin PROPERTIES OUTPUT_NAME arrow CXX_STANDARD 20
                        CXX_VISIBILITY_PRESET hidden INSTALL_RPATH $ORIGIN BUILD_WITH_INSTALL_RPATH ON)
  if(Parquet_FOUND)
    target_link_libraries(arrow_plugin PRIVATE Parquet::parquet_shared)
    set_target_properties(arrow_plugin PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  else()
    # The plug-in has its own copies, so that it keeps working when pip changes pyarrow.
    file(GLOB arrow_libraries ${pyarrow}/libarrow.so.* ${pyarrow}/libparquet.so.*)
    file(GLOB arrow_licences ${pyarrow}-*.dist-info/licenses/*)
    file(COPY ${arrow_libraries} DESTINATION ${plugin_folder})
    file(COPY ${arrow_licences} DESTINATION ${plugin_folder}/arrow-licences)
    target_include_directories(arrow_plugin SYSTEM PRIVATE ${pyarrow}/include)
    target_link_libraries(arrow_plugin PRIVATE ${arrow_libraries})
  endif()
else()
  message(STATUS "Without Arrow C++, Parquet and Arrow files will not be read.")
endif()

# The static library is preferred, because Debian's shared one loads three dozen others.
if(SHARDVET_PLUGINS AND HDF5_FOUND AND hdf5_LIBRARY)
  file(GLOB hdf5_sources CONFIGURE_DEPENDS plugins/hdf5/*.c)
  add_executable(hdf5_plugin ${hdf5_sources})
  finish_plugin(hdf5_plugin)
  set_target_properties(hdf5_plugin PROPERTIES OUTPUT_NAME hdf5)
  target_compile_definitions(hdf5_plugin PRIVATE _GNU_SOURCE)
  target_include_directories(hdf5_plugin SYSTEM PRIVATE ${HDF5_INCLUDE_DIRS} ${LIBRARIES_INCLUDE_DIRS})
  target_link_libraries(hdf5_plugin PRIVATE ${hdf5_LIBRARY} $<$<BOOL:${sz_LIBRARY}>:${sz_LIBRARY}>
                        lzf z m Threads::Threads ${CMAKE_DL_LIBS})
else()
  message(STATUS "Without libhdf5, HDF5 files will not be read.")
endif()

if(SKBUILD)
  install(DIRECTORY ${plugin_folder} DESTINATION shardvet/lib USE_SOURCE_PERMISSIONS COMPONENT python)
else()
  install(DIRECTORY ${plugin_folder} DESTINATION lib USE_SOURCE_PERMISSIONS)
endif()
