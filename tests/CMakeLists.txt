if(SPILL_FUZZ)
    file(GLOB fuzzers CONFIGURE_DEPENDS */fuzz_*.c)
    foreach(source IN LISTS fuzzers)
        get_filename_component(name ${source} NAME_WE)
        add_executable(${name} ${source})
        target_link_libraries(${name} PRIVATE spill_internals -fsanitize=fuzzer)
    endforeach()
endif()

pkg_check_modules(CMOCKA IMPORTED_TARGET cmocka)
if(NOT CMOCKA_FOUND)
    message(STATUS "cmocka was not found, so the tests are not built")
    return()
endif()

add_library(support STATIC support/support.c)
target_link_libraries(support PUBLIC spill_internals PkgConfig::CMOCKA)

file(GLOB programs CONFIGURE_DEPENDS */test_*.c)
foreach(source IN LISTS programs)
    get_filename_component(name ${source} NAME_WE)
    add_executable(${name} ${source})
    target_link_libraries(${name} PRIVATE support)
    add_test(NAME ${name} COMMAND ${name})
    list(APPEND tests ${name})
endforeach()

# One program before and after an edit, for checkpoint/test_command.sh.
foreach(step 1 2)
    add_executable(summer_${step} checkpoint/summer.c)
    target_compile_definitions(summer_${step} PRIVATE STEP=${step})
    target_link_libraries(summer_${step} PRIVATE spill::spill)
endforeach()

file(GLOB scripts CONFIGURE_DEPENDS */test_*.sh)
foreach(script IN LISTS scripts)
    get_filename_component(name ${script} NAME_WE)
    # A sanitizer's own memory is past any budget, and Python, or the manual's C, cannot load a
    # library that has one.
    if(NOT "${name} ${SPILL_SANITIZE}" MATCHES "^test_(budget|arrow_peers|docs) .")
        add_test(NAME ${name} COMMAND bash ${script} ${PROJECT_BINARY_DIR})
        list(APPEND tests ${name})
    endif()
endforeach()

set_tests_properties(${tests} PROPERTIES TIMEOUT 600 SKIP_RETURN_CODE 77)
