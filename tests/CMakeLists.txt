# Tests and benchmarks are built on request, beside the program: `make build/test_json`.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)
find_program(PYTEST pytest REQUIRED)

file(GLOB_RECURSE support_sources CONFIGURE_DEPENDS *.c)
file(GLOB_RECURSE test_sources CONFIGURE_DEPENDS test_*.c)
file(GLOB tool_sources CONFIGURE_DEPENDS long/*.c ${PROJECT_SOURCE_DIR}/bench/*.c)
list(REMOVE_ITEM tool_sources ${PROJECT_SOURCE_DIR}/bench/grpo.c)
list(REMOVE_ITEM support_sources ${test_sources} ${tool_sources} ${CMAKE_CURRENT_SOURCE_DIR}/fuzz/libfuzzer.c)

add_library(test_support STATIC EXCLUDE_FROM_ALL ${support_sources})
target_include_directories(test_support PUBLIC .)
target_compile_definitions(test_support PRIVATE GW_FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/fixtures")
target_link_libraries(test_support PUBLIC libgreenwise PkgConfig::CMOCKA ${minizip_LIBRARY})

add_custom_target(test_programs DEPENDS greenwise grpo python_package)
add_custom_target(benchmarks DEPENDS greenwise grpo python_package)
foreach(source IN LISTS test_sources tool_sources)
  cmake_path(GET source STEM name)
  add_executable(${name} EXCLUDE_FROM_ALL ${source})
  target_link_libraries(${name} PRIVATE test_support)
  add_dependencies(test_programs ${name})
  if(source IN_LIST test_sources)
    add_test(NAME ${name} COMMAND ${name})
  else()
    add_dependencies(benchmarks ${name})
  endif()
endforeach()

# Only scripts/fuzz.sh builds this, with clang.
add_executable(fuzz EXCLUDE_FROM_ALL fuzz/libfuzzer.c)
target_link_libraries(fuzz PRIVATE test_support -fsanitize=fuzzer)

add_subdirectory(emulated_gpu)

file(GLOB program_tests CONFIGURE_DEPENDS cli/test_*.py)
foreach(source IN LISTS program_tests)
  cmake_path(GET source STEM name)
  add_test(NAME cli/${name} COMMAND ${PYTEST} -q -p no:cacheprovider ${source})
  set_tests_properties(cli/${name} PROPERTIES ENVIRONMENT GREENWISE=$<TARGET_FILE:greenwise>)
endforeach()

set(python_environment GREENWISE=$<TARGET_FILE:greenwise> PYTHONPATH=${PROJECT_BINARY_DIR}/python)
if(GW_SANITIZE)
  # The interpreter is not built with the sanitizer, and never frees all that it holds.
  execute_process(COMMAND ${CMAKE_C_COMPILER} -print-file-name=libasan.so OUTPUT_VARIABLE asan
                  OUTPUT_STRIP_TRAILING_WHITESPACE)
  list(APPEND python_environment LD_PRELOAD=${asan} ASAN_OPTIONS=detect_leaks=0 PYTHONMALLOC=malloc)
endif()
file(GLOB package_tests CONFIGURE_DEPENDS python/test_*.py)
foreach(source IN LISTS package_tests)
  cmake_path(GET source STEM name)
  add_test(NAME python/${name} COMMAND ${PYTEST} -q -p no:cacheprovider ${source})
  set_tests_properties(python/${name} PROPERTIES ENVIRONMENT "${python_environment}")
endforeach()

# The examples repeat what other tests do under the sanitizers, and one of them links to the library.
if(NOT GW_SANITIZE)
  add_test(NAME manual COMMAND ${PYTEST} -q -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR}/manual)
  set_tests_properties(manual PROPERTIES ENVIRONMENT "${python_environment}")
endif()

# ctest shows only a test's status, so a skip for want of a browser must become one.
set_tests_properties(cli/test_report_page PROPERTIES SKIP_REGULAR_EXPRESSION "\n[0-9]+ skipped in ")
