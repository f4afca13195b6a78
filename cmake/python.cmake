# The Python package. pip installs it through scikit-build-core, and the tests use it where it is built.

file(GLOB native_sources CONFIGURE_DEPENDS python/native/*.c)
add_library(native OBJECT ${native_sources})
target_link_libraries(native PUBLIC settings Python::Module)

# Builds FOLDER/shardvet, which can be imported, with one of the targets that stand for the GPU.
function(add_python_package target folder gpu_target)
  add_library(${target} MODULE)
  target_link_libraries(${target} PRIVATE native core ${gpu_target})
  target_link_options(${target} PRIVATE LINKER:--exclude-libs,ALL)
  set_target_properties(${target} PROPERTIES OUTPUT_NAME _native PREFIX "" SUFFIX .abi3.so
                        LIBRARY_OUTPUT_DIRECTORY ${folder}/shardvet)
  file(GLOB modules CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/python/shardvet/*.py)
  file(MAKE_DIRECTORY ${folder}/shardvet)
  file(CREATE_LINK ${PROJECT_BINARY_DIR}/lib ${folder}/shardvet/lib SYMBOLIC)
  foreach(module ${modules})
    get_filename_component(name ${module} NAME)
    file(CREATE_LINK ${module} ${folder}/shardvet/${name} SYMBOLIC)
  endforeach()
endfunction()

add_python_package(python_package ${PROJECT_BINARY_DIR}/python gpu)
if(SKBUILD)
  install(TARGETS python_package DESTINATION shardvet COMPONENT python)
  install(TARGETS shardvet DESTINATION shardvet/bin COMPONENT python)
endif()
