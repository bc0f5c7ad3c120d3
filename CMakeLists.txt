cmake_minimum_required(VERSION 3.25)
project(greenwise VERSION 0.1.0 LANGUAGES C)

option(GW_TESTS "Add the tests and benchmarks, which need cmocka and pytest" OFF)
option(GW_PYTHON "Build the Python package" OFF)
option(GW_CUDA "Build the CUDA backend if the toolkit is found" ON)
option(GW_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# For a wheel, scripts/wheel_backend.py has fetched the libraries.
if(SKBUILD)
  list(PREPEND CMAKE_PREFIX_PATH ${GW_CARRY_FROM})
  set(CURL_NO_CURL_CMAKE ON)
  set(OpenMP_gomp_LIBRARY ${GW_CARRY_FROM}/lib/libomp.so CACHE FILEPATH "LLVM's OpenMP, in the place of GCC's")
  include_directories(SYSTEM ${GW_CARRY_FROM}/include)
endif()

find_package(OpenMP REQUIRED COMPONENTS C)
find_package(CURL REQUIRED)
find_package(PkgConfig)
find_path(DNNL_INCLUDE_DIR oneapi/dnnl/dnnl.h REQUIRED)
find_path(FREEXL_INCLUDE_DIR freexl.h REQUIRED)
# Without pkg-config, so that a folder of libraries that was carried to another machine is enough.
foreach(name dnnl freexl minizip)
  find_library(${name}_LIBRARY ${name} REQUIRED)
endforeach()
foreach(name crypto expat jansson pcre2-8 utf8proc yajl z)
  find_library(${name}_LIBRARY ${name} REQUIRED)
  list(APPEND core_libraries ${${name}_LIBRARY})
endforeach()
# glibc has iconv, but where GNU's library is beside the others, its header is the one that is found.
find_library(ICONV_LIBRARY iconv)
if(ICONV_LIBRARY)
  list(APPEND core_libraries ${ICONV_LIBRARY})
endif()
cmake_path(GET DNNL_INCLUDE_DIR PARENT_PATH environment)
if(EXISTS ${environment}/conda-meta)
  set(GW_CARRY_FROM ${environment} CACHE PATH "The conda environment whose libraries an install copies, if any")
endif()

include_directories(include)
add_compile_definitions(_GNU_SOURCE GW_VERSION="${PROJECT_VERSION}")
add_compile_options(
  "$<$<COMPILE_LANGUAGE:C>:-Wall;-Wextra;-Wshadow;-Wstrict-prototypes;-Wmissing-prototypes;-Wvla;-fno-math-errno;-fno-semantic-interposition>")
if(GW_SANITIZE)
  add_compile_options(-O2 -g1 -UNDEBUG -fsanitize=address,undefined -fno-sanitize-recover=all
                      -fno-omit-frame-pointer)
  add_link_options(-fsanitize=address,undefined)
endif()

file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS src/*.c)
file(GLOB_RECURSE program_sources CONFIGURE_DEPENDS src/cli/*.c)
file(GLOB_RECURSE module_sources CONFIGURE_DEPENDS src/*.c)
list(FILTER module_sources INCLUDE REGEX "/module/[^/]*$|/nn/cpu/gemm.c$")
file(GLOB video_sources CONFIGURE_DEPENDS src/vision/module/*.c)
file(GLOB http_sources CONFIGURE_DEPENDS src/service/module/*.c)
list(REMOVE_ITEM library_sources ${program_sources} ${module_sources})

# A stop turns on the last bit of a speed, so the simulator's arithmetic must not be fused.
file(GLOB_RECURSE exact_sources CONFIGURE_DEPENDS src/scenario/*.c src/traffic/*.c)
set_source_files_properties(${exact_sources} PROPERTIES COMPILE_OPTIONS
                            "-ffp-contract=off;-fno-trapping-math")
# The neural kernels want the opposite, and no floating-point traps in the way of vectorising.
file(GLOB_RECURSE kernel_sources CONFIGURE_DEPENDS src/nn/*.c)
set_source_files_properties(${kernel_sources} PROPERTIES COMPILE_OPTIONS
                            "-ffp-contract=fast;-fno-trapping-math")
# In the inner loops these checks double the tests' time, and AddressSanitizer sees the same bad accesses.
if(GW_SANITIZE)
  file(GLOB_RECURSE hot_sources CONFIGURE_DEPENDS src/nn/*.c src/traffic/builtin/*.c src/control/critic/*.c)
  set_property(SOURCE ${hot_sources} APPEND PROPERTY COMPILE_OPTIONS -fno-sanitize=null,object-size,pointer-overflow)
endif()

include(src/report/html/embed.cmake)

add_library(libgreenwise STATIC ${library_sources} ${page_source})
set_target_properties(libgreenwise PROPERTIES OUTPUT_NAME greenwise-internal)
target_include_directories(libgreenwise PUBLIC src)
target_include_directories(libgreenwise SYSTEM PUBLIC ${DNNL_INCLUDE_DIR} ${CURL_INCLUDE_DIRS})
target_link_libraries(libgreenwise PUBLIC ${core_libraries} OpenMP::OpenMP_C ${CMAKE_DL_LIBS} m)

# Loading these libraries would double the time of a run, so each is linked to a module. Every build and
# install has all of core_modules.
set(core_modules greenwise-curl greenwise-gemm greenwise-workbooks)
add_library(greenwise-curl MODULE src/base/module/libcurl.c)
target_link_libraries(greenwise-curl PRIVATE CURL::libcurl)
add_library(greenwise-gemm MODULE src/nn/cpu/gemm.c src/base/error.c src/base/memory.c)
target_include_directories(greenwise-gemm SYSTEM PRIVATE ${DNNL_INCLUDE_DIR})
target_link_libraries(greenwise-gemm PRIVATE ${dnnl_LIBRARY} OpenMP::OpenMP_C)
add_library(greenwise-workbooks MODULE src/scenario/counts/module/book_libraries.c)
target_include_directories(greenwise-workbooks SYSTEM PRIVATE ${FREEXL_INCLUDE_DIR})
target_link_libraries(greenwise-workbooks PRIVATE ${freexl_LIBRARY} ${minizip_LIBRARY})
set_target_properties(${core_modules} PROPERTIES PREFIX "")
set_property(TARGET ${core_modules} APPEND PROPERTY INCLUDE_DIRECTORIES ${PROJECT_SOURCE_DIR}/src)
add_dependencies(libgreenwise ${core_modules})

# The same objects, of which only include/greenwise is exported.
add_library(greenwise_shared SHARED $<TARGET_OBJECTS:libgreenwise>)
set_target_properties(greenwise_shared PROPERTIES OUTPUT_NAME greenwise SOVERSION 0)
target_link_libraries(greenwise_shared PRIVATE libgreenwise)
include(cmake/exports.cmake)

add_executable(greenwise ${program_sources})
target_link_libraries(greenwise PRIVATE libgreenwise)
add_dependencies(greenwise greenwise_shared) # so that whatever builds the program can be installed

include(src/service/service.cmake)
include(src/base/mpi/mpi.cmake)

# The GPU benchmark builds this with no test libraries.
add_executable(grpo EXCLUDE_FROM_ALL bench/grpo.c)
target_link_libraries(grpo PRIVATE libgreenwise)

# These libraries are slow to load, so they are linked to a module that only `count` loads.
pkg_check_modules(FFMPEG IMPORTED_TARGET libavformat>=60 libavcodec libavutil libswscale)
find_path(ONNXRUNTIME_INCLUDE_DIR onnxruntime_c_api.h PATH_SUFFIXES onnxruntime onnxruntime/core/session)
find_library(ONNXRUNTIME_LIBRARY onnxruntime)
if(NOT SKBUILD AND FFMPEG_FOUND AND ONNXRUNTIME_INCLUDE_DIR AND ONNXRUNTIME_LIBRARY)
  add_library(greenwise-video MODULE ${video_sources} src/base/error.c src/base/file.c src/base/memory.c
                                     src/base/text.c src/vision/image.c)
  set_target_properties(greenwise-video PROPERTIES PREFIX "")
  target_include_directories(greenwise-video PRIVATE src)
  target_include_directories(greenwise-video SYSTEM PRIVATE ${ONNXRUNTIME_INCLUDE_DIR})
  target_link_libraries(greenwise-video PRIVATE PkgConfig::FFMPEG ${ONNXRUNTIME_LIBRARY} m)
  add_dependencies(greenwise greenwise-video)
else()
  message(NOTICE "Leaving out video, which needs FFmpeg's libraries (6 or later) and ONNX Runtime")
endif()

if(GW_CUDA AND NOT GW_SANITIZE)
  add_subdirectory(src/nn/cuda)
endif()

# The program looks for its models and the pinned SUMO beside itself. The links are relative,
# so that the checkout can move.
file(REAL_PATH ${PROJECT_BINARY_DIR} program_folder)
file(REAL_PATH ${PROJECT_SOURCE_DIR} source_folder)
if(NOT program_folder STREQUAL source_folder)
  file(RELATIVE_PATH models ${program_folder} ${source_folder}/models)
  file(CREATE_LINK ${models} ${program_folder}/models SYMBOLIC)
endif()
if(EXISTS ${source_folder}/.deps/eclipse-sumo/sumo)
  file(RELATIVE_PATH sumo ${program_folder} ${source_folder}/.deps/eclipse-sumo/sumo)
  file(CREATE_LINK ${sumo} ${program_folder}/sumo SYMBOLIC)
endif()

if(GW_PYTHON)
  add_subdirectory(python)
endif()

include(cmake/install.cmake)

if(GW_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
