pkg_check_modules(CMOCKA IMPORTED_TARGET cmocka)
if(NOT CMOCKA_FOUND)
    message(STATUS "cmocka was not found, so the tests are not built")
    return()
endif()

add_library(support STATIC support/support.c)
target_link_libraries(support PUBLIC spill spill_internals PkgConfig::CMOCKA m)

file(GLOB programs CONFIGURE_DEPENDS */test_*.c)
foreach(source IN LISTS programs)
    get_filename_component(name ${source} NAME_WE)
    add_executable(${name} ${source})
    target_link_libraries(${name} PRIVATE support)
    add_test(NAME ${name} COMMAND ${name})
    list(APPEND tests ${name})
endforeach()

file(GLOB scripts CONFIGURE_DEPENDS */test_*.sh)
foreach(script IN LISTS scripts)
    get_filename_component(name ${script} NAME_WE)
    # A sanitizer's own memory counts against the command's budget, and TSan's leaves too little.
    if(NOT "${name} ${SPILL_SANITIZE}" MATCHES "^test_budget .|^test_verbs thread")
        add_test(NAME ${name} COMMAND bash ${script} ${PROJECT_BINARY_DIR})
        list(APPEND tests ${name})
    endif()
endforeach()

set_tests_properties(${tests} PROPERTIES TIMEOUT 600)
