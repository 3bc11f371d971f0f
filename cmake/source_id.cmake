# Writes OUTPUT, a header with a hash of SOURCES. Checkpoints are valid for one such hash.
foreach(source IN LISTS SOURCES)
    file(SHA256 "${source}" hash)
    string(APPEND hashes "${hash}")
endforeach()
string(SHA256 id "${hashes}")
file(WRITE "${OUTPUT}" "#define SP_SOURCE_ID \"${id}\"\n")
