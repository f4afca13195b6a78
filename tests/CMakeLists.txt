pkg_check_modules(CHECK REQUIRED IMPORTED_TARGET check)

# The real .cu files, compiled for the host against a simulated CUDA runtime.
file(GLOB_RECURSE cuda_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/kernels/*.cu)
set_source_files_properties(${cuda_sources} PROPERTIES LANGUAGE CXX)
file(GLOB simulator_sources CONFIGURE_DEPENDS gpu_simulator/*.cpp)
# As objects and not an archive, so that the Python module exports the runtime to its tests.
add_library(simulated_gpu OBJECT ${cuda_sources} ${simulator_sources})
target_include_directories(simulated_gpu PRIVATE gpu_simulator)
set_target_properties(simulated_gpu PROPERTIES CXX_STANDARD 17 CXX_EXTENSIONS OFF)
target_compile_options(simulated_gpu PRIVATE -xc++ -Wall -Wextra ${sanitize}
                       $<$<BOOL:${SHARDVET_WERROR}>:-Werror>)
target_link_libraries(simulated_gpu PRIVATE settings)

add_library(simulated_nvml MODULE gpu_simulator/nvml.c)
set_target_properties(simulated_nvml PROPERTIES C_VISIBILITY_PRESET default OUTPUT_NAME nvidia-ml
                      SUFFIX .so.1 LIBRARY_OUTPUT_DIRECTORY nvml)

add_executable(shardvet_simulated)
target_link_libraries(shardvet_simulated PRIVATE cli core simulated_gpu)

if(SHARDVET_PYTHON)
  add_python_package(python_simulated ${CMAKE_CURRENT_BINARY_DIR}/python_simulated simulated_gpu)
  # Otherwise a real runtime, which PyTorch loads, would take the place of the simulated one.
  target_link_options(python_simulated PRIVATE LINKER:-Bsymbolic)
endif()

file(GLOB unit_sources CONFIGURE_DEPENDS unit/*.c)
add_library(units OBJECT ${unit_sources})
target_compile_definitions(units PRIVATE TEST_DATA="${CMAKE_CURRENT_SOURCE_DIR}/data")
target_link_libraries(units PUBLIC settings PkgConfig::CHECK)
add_executable(unit_tests)
target_link_libraries(unit_tests PRIVATE units core gpu)
add_executable(unit_tests_simulated)
target_link_libraries(unit_tests_simulated PRIVATE units core simulated_gpu)

# What scripts/gpu-check runs, on a real GPU and on the simulated one.
add_custom_target(gpu_check_programs)
add_dependencies(gpu_check_programs shardvet unit_tests shardvet_simulated unit_tests_simulated)
if(SHARDVET_PYTHON)
  add_dependencies(gpu_check_programs python_package python_simulated)
endif()

add_executable(accepted_moves helpers/accepted_moves.c)
target_link_libraries(accepted_moves PRIVATE core gpu)

add_executable(archive_tool helpers/archive_tool.c)
target_link_libraries(archive_tool PRIVATE core gpu)

add_executable(cut_everywhere helpers/cut_everywhere.c)
target_link_libraries(cut_everywhere PRIVATE core gpu)

add_executable(decode_image helpers/decode_image.c)
target_link_libraries(decode_image PRIVATE core gpu)

add_executable(html_page helpers/html_page.c)
target_link_libraries(html_page PRIVATE core gpu)

add_library(bad_disk MODULE helpers/bad_disk.c)
target_compile_definitions(bad_disk PRIVATE _GNU_SOURCE)
target_link_libraries(bad_disk PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(bad_disk PROPERTIES C_VISIBILITY_PRESET default)

add_library(mock_driver MODULE helpers/mock_driver.c)
set_target_properties(mock_driver PROPERTIES C_VISIBILITY_PRESET default)

add_executable(consumer consumer/main.c)
target_link_libraries(consumer PRIVATE library settings)

add_library(fuzzing OBJECT fuzz/seals.c fuzz/targets.c fuzz/trials.c)
target_compile_definitions(fuzzing PRIVATE TEST_DATA="${CMAKE_CURRENT_SOURCE_DIR}/data")
target_link_libraries(fuzzing PUBLIC settings)
add_executable(fuzz_replay fuzz/replay.c)
target_link_libraries(fuzz_replay PRIVATE fuzzing core gpu)
# For scripts/fuzz, which builds with clang.
add_executable(fuzz EXCLUDE_FROM_ALL fuzz/libfuzzer.c)
target_link_libraries(fuzz PRIVATE fuzzing core gpu)
target_link_options(fuzz PRIVATE -fsanitize=fuzzer)

# The sanitizers have an allocator of their own.
if(NOT SHARDVET_SANITIZE)
  add_executable(fail_one faults/faults.c faults/server.c)
  target_compile_options(fail_one PRIVATE -U_FORTIFY_SOURCE -fno-builtin)
  target_link_libraries(fail_one PRIVATE cli core simulated_gpu)
  target_link_options(fail_one PRIVATE LINKER:--wrap=main)
  set_target_properties(fail_one PROPERTIES ENABLE_EXPORTS ON)
endif()
