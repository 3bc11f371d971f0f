cmake_minimum_required(VERSION 3.21)
project(spill VERSION 0.2.0 LANGUAGES C
        DESCRIPTION "Spark's RDD model on one machine, for files far larger than memory")

option(SPILL_WERROR "Treat compiler warnings as errors" OFF)
option(SPILL_STATIC_DEPENDENCIES "Link the command with static libraries where there are any" ON)
option(SPILL_FUZZ "Build the libFuzzer targets, which need clang" OFF)
set(SPILL_SYSROOT "" CACHE PATH "An old glibc, against which scripts/release links")
set(SPILL_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
# For a parent project that names no build type.
add_compile_options($<$<CONFIG:>:-O2>)
# Assertions stay on: none is on a hot path.
set(CMAKE_C_FLAGS_RELEASE "-O2 -g")
set(CMAKE_C_STANDARD 17)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

add_compile_options(-Wall -Wextra -Wpedantic -Wconversion -Wshadow -Wvla -Wformat=2
                    -Wno-format-nonliteral -Wstrict-prototypes -Wmissing-prototypes
                    $<$<BOOL:${SPILL_WERROR}>:-Werror>)
# Unoptimised, gcc warns of copies in branches that cannot be taken.
if(CMAKE_C_COMPILER_ID STREQUAL GNU)
    add_compile_options("$<$<CONFIG:Debug>:-Wno-stringop-overflow;-Wno-stringop-overread>")
endif()
if(SPILL_SANITIZE)
    add_compile_options(-O1 -fsanitize=${SPILL_SANITIZE} -fno-sanitize-recover=all
                        -fno-omit-frame-pointer)
    add_link_options(-fsanitize=${SPILL_SANITIZE})
    add_compile_definitions(SP_SANITIZED)
endif()

if(SPILL_FUZZ)
    add_compile_options(-fsanitize=fuzzer-no-link)
endif()

find_package(PkgConfig REQUIRED)
include(cmake/libraries.cmake)
if(NOT PROJECT_IS_TOP_LEVEL)
    return()
endif()

# The engine and the script language with all their symbols, for the command and the tests.
pkg_check_modules(REGEX REQUIRED libpcre2-8)
set(command_libraries ${REGEX_LDFLAGS} ${engine_libraries} -Wl,--build-id)
# Each shared library adds about 0.1 ms to every start.
if(SPILL_STATIC_DEPENDENCIES AND NOT SPILL_SANITIZE)
    spill_link_statically(command_libraries pcre2-8 lmdb uring utf8proc lzma bz2)
endif()
add_library(spill_internals STATIC ${script_sources} $<TARGET_OBJECTS:spill_engine>)
target_include_directories(spill_internals SYSTEM PRIVATE ${REGEX_INCLUDE_DIRS})
target_link_libraries(spill_internals PUBLIC spill_engine PRIVATE ${command_libraries})
set_target_properties(spill_internals PROPERTIES C_VISIBILITY_PRESET hidden)
include(cmake/embed.cmake)
file(GLOB_RECURSE library_files CONFIGURE_DEPENDS script/library/scala/*.scala)
spill_embed(${PROJECT_BINARY_DIR}/generated/library_files.h WITH_NAMES ${library_files})
target_include_directories(spill_internals PRIVATE ${PROJECT_BINARY_DIR}/generated)

# The kernels of script methods are plain loops over columns, which gcc 12 vectorises only at -O3.
file(GLOB_RECURSE kernels CONFIGURE_DEPENDS script/library/*.c script/run/*.c)
if(NOT SPILL_SANITIZE)
    set_source_files_properties(${kernels} PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O3>)
endif()

file(GLOB_RECURSE cli_sources CONFIGURE_DEPENDS cli/*.c)
file(GLOB_RECURSE spark_sources CONFIGURE_DEPENDS spark/*)
spill_embed(${PROJECT_BINARY_DIR}/generated/spark_sources.h ${spark_sources})
add_library(spill_cli OBJECT ${cli_sources})
target_include_directories(spill_cli PRIVATE ${PROJECT_BINARY_DIR}/generated)
target_link_libraries(spill_cli PUBLIC spill_internals)
add_executable(spill_command)
set_target_properties(spill_command PROPERTIES OUTPUT_NAME spill)
target_link_libraries(spill_command PRIVATE spill_cli)

foreach(example wordcount frontier)
    add_executable(${example} examples/${example}.c)
    target_link_libraries(${example} PRIVATE spill::spill)
endforeach()
add_executable(spill-generate bench/generate.c bench/records.c bench/tables.c)
add_executable(spill-digest bench/digest.c)
target_compile_definitions(spill-digest PRIVATE _GNU_SOURCE)
add_executable(spill-callbacks bench/callbacks.c)
target_link_libraries(spill-callbacks PRIVATE spill::static)
add_executable(spill-lookups bench/lookups.c)
target_link_libraries(spill-lookups PRIVATE spill::static)
add_executable(spill-lz4 bench/lz4.c)
target_link_libraries(spill-lz4 PRIVATE spill_internals)

include(cmake/install.cmake)
if(SPILL_SYSROOT)
    include(cmake/portable.cmake)
endif()
enable_testing()
add_subdirectory(tests)
