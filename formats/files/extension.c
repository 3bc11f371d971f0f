#include "formats/files/extension.h"

#include <string.h>
#include <strings.h>

#include "formats/files/codec.h"

static bool has_extension(spill_str name, const char *extension)
{
    size_t len = strlen(extension);
    return name.len >= len && strncasecmp(name.ptr + name.len - len, extension, len) == 0;
}

spill_format sp_format_by_name(const char *path)
{
    const sp_codec *codec = sp_codec_by_name(path);
    spill_str name = {path, strlen(path) - (codec != NULL ? strlen(codec->extension) : 0)};
    return has_extension(name, ".csv")   ? SPILL_FORMAT_CSV
           : has_extension(name, ".tsv") ? SPILL_FORMAT_TSV
           : has_extension(name, ".jsonl") || has_extension(name, ".ndjson")
               ? SPILL_FORMAT_JSON_LINES
               : SPILL_FORMAT_LINES;
}
