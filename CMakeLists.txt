cmake_minimum_required(VERSION 3.20)
project(spill VERSION 0.1.0 LANGUAGES C)

# For simdjson. A sanitizer's run time must come from one family of compilers.
if(CMAKE_C_COMPILER_ID STREQUAL Clang AND NOT CMAKE_CXX_COMPILER AND NOT DEFINED ENV{CXX})
    set(CMAKE_CXX_COMPILER clang++)
endif()
enable_language(CXX)

option(SPILL_WERROR "Treat compiler warnings as errors" OFF)
option(SPILL_FUZZ "Build the libFuzzer targets, which need clang" OFF)
set(SPILL_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
# Assertions stay on: none is on a hot path.
set(CMAKE_C_FLAGS_RELEASE "-O2 -g")
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -g")
set(CMAKE_C_STANDARD 17)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

add_compile_options(-Wall -Wextra -Wpedantic -Wconversion -Wshadow -Wvla -Wformat=2
                    -Wno-format-nonliteral
                    "$<$<COMPILE_LANGUAGE:C>:-Wstrict-prototypes;-Wmissing-prototypes>"
                    $<$<BOOL:${SPILL_WERROR}>:-Werror>)
if(SPILL_SANITIZE)
    add_compile_options(-O1 -fsanitize=${SPILL_SANITIZE} -fno-sanitize-recover=all
                        -fno-omit-frame-pointer)
    add_link_options(-fsanitize=${SPILL_SANITIZE})
endif()

if(SPILL_FUZZ)
    add_compile_options(-fsanitize=fuzzer-no-link)
endif()

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(LIBRARIES REQUIRED IMPORTED_TARGET lmdb liblz4 liburing libxxhash>=0.8 libutf8proc
                  libpcre2-8 libisal libzstd liblzma simdjson)
find_package(BZip2 REQUIRED)
# Only its headers: the library is loaded when a URL is used.
pkg_check_modules(CURL REQUIRED libcurl>=7.66)
pkg_check_modules(EDITOR REQUIRED IMPORTED_TARGET libedit)

# Each folder depends only on those before it.
set(sources formats/simdjson.cpp)
foreach(folder include base storage partition formats shuffle checkpoint ops script)
    file(GLOB_RECURSE files CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} ${folder}/*.[ch])
    list(APPEND sources ${files})
endforeach()

# Kernels are plain loops over columns, which gcc 12 vectorises only at this level.
file(GLOB kernels script/library/*.c script/run/*.c)
if(NOT SPILL_SANITIZE)
    set_source_files_properties(${kernels} PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O3>)
endif()

set(source_id  ${PROJECT_BINARY_DIR}/generated/source_id.h)
add_custom_command(
    OUTPUT ${source_id}
    COMMAND ${CMAKE_COMMAND} "-DSOURCES=${sources}" -DOUTPUT=${source_id} -P cmake/source_id.cmake
    DEPENDS ${sources} cmake/source_id.cmake
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
    VERBATIM)

# For code that includes the engine's own headers.
add_library(spill_internals INTERFACE)
target_include_directories(spill_internals INTERFACE ${PROJECT_SOURCE_DIR})
target_compile_definitions(spill_internals INTERFACE _GNU_SOURCE)

add_library(spill STATIC ${sources} ${source_id})
add_library(spill::spill ALIAS spill)
set_target_properties(spill PROPERTIES C_VISIBILITY_PRESET hidden POSITION_INDEPENDENT_CODE ON)
target_include_directories(spill PUBLIC include PRIVATE ${PROJECT_SOURCE_DIR}
                           ${PROJECT_BINARY_DIR}/generated)
target_include_directories(spill SYSTEM PRIVATE ${CURL_INCLUDE_DIRS})
target_compile_definitions(spill PRIVATE _GNU_SOURCE)
target_link_libraries(spill PRIVATE PkgConfig::LIBRARIES BZip2::BZip2 Threads::Threads ${CMAKE_DL_LIBS} m)
# A callback's build ID is its identity in a checkpoint.
target_link_options(spill INTERFACE -Wl,--build-id)

# Debian's xxHash picks its widest vector code at run time, if asked through this header.
include(CheckSymbolExists)
set(CMAKE_REQUIRED_LIBRARIES PkgConfig::LIBRARIES)
check_symbol_exists(XXH3_64bits_withSeed_dispatch xxh_x86dispatch.h SP_XXH_DISPATCH)
target_compile_definitions(spill PRIVATE $<$<BOOL:${SP_XXH_DISPATCH}>:SP_XXH_DISPATCH>)

file(GLOB_RECURSE cli_sources CONFIGURE_DEPENDS cli/*.c)
file(GLOB spark_sources CONFIGURE_DEPENDS spark/*)
include(cmake/embed.cmake)
spill_embed(${PROJECT_BINARY_DIR}/generated/spark_sources.h ${spark_sources})
add_executable(spill_command ${cli_sources})
target_include_directories(spill_command PRIVATE ${PROJECT_BINARY_DIR}/generated)
set_target_properties(spill_command PROPERTIES OUTPUT_NAME spill)
target_link_libraries(spill_command PRIVATE spill spill_internals PkgConfig::EDITOR)

if(CMAKE_SOURCE_DIR STREQUAL PROJECT_SOURCE_DIR)
    foreach(example wordcount frontier)
        add_executable(${example} examples/${example}.c)
        target_link_libraries(${example} PRIVATE spill)
    endforeach()
    add_executable(spill-generate bench/generate.c bench/records.c bench/tables.c)
    add_executable(spill-digest bench/digest.c)
    target_compile_definitions(spill-digest PRIVATE _GNU_SOURCE)
    add_executable(spill-callbacks bench/callbacks.c)
    target_link_libraries(spill-callbacks PRIVATE spill)
    add_executable(spill-lz4 bench/lz4.c)
    target_link_libraries(spill-lz4 PRIVATE spill spill_internals)

    enable_testing()
    add_subdirectory(tests)
endif()
