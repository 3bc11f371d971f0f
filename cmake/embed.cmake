# spill_embed(OUTPUT FILE...) builds files into a program. For each file, it writes
# {"name", bytes, count} to OUTPUT, which C code includes as the initialiser of an array.
function(spill_embed output)
    set(rows "")
    foreach(file IN LISTS ARGN)
        get_filename_component(name ${file} NAME)
        file(SIZE ${file} count)
        file(READ ${file} hex HEX)
        string(REGEX REPLACE ".." "0x\\0," bytes "${hex}")
        string(APPEND rows "{\"${name}\", (const unsigned char[]){${bytes}}, ${count}},\n")
    endforeach()
    file(CONFIGURE OUTPUT ${output} CONTENT "${rows}")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${ARGN})
endfunction()
