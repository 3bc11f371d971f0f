#include "formats/source.h"

enum { PAGE_BYTES = 4096, SLOW_LEAD_BYTES = 32 };

static void leave(sp_env *env, sp_source *source)
{
    sp_place_leave(env, &source->piece);
    sp_place_leave(env, &source->aside);
}

bool sp_source_begin(sp_env *env, sp_source *source, const sp_split *split)
{
    leave(env, source);
    source->plain.download.expected_end = split->end;
    return !split->input->is_decoded || sp_place_take(env, &source->piece, split);
}

static bool read_text(sp_env *env, sp_source *source, const sp_input *input, void *data,
                      size_t bytes, uint64_t offset, size_t *got)
{
    if (!input->is_decoded)
        return sp_input_read_some(env, &source->plain, input, data, bytes, offset, got);
    if (sp_place_reaches(&source->piece, input, offset)) {
        sp_place_leave(env, &source->aside);
        return sp_place_read(env, &source->piece, data, bytes, offset, got);
    }
    return (sp_place_reaches(&source->aside, input, offset) ||
            sp_place_take(env, &source->aside, &(sp_split){input, .end = SP_OPEN_END})) &&
           sp_place_read(env, &source->aside, data, bytes, offset, got);
}

static bool read_counted(sp_env *env, sp_source *source, const sp_input *input, void *data,
                         size_t bytes, uint64_t offset, size_t *got)
{
    if (read_text(env, source, input, data, bytes, offset, got)) {
        sp_count(env, SP_BYTES_READ, *got);
        return true;
    }
    unsigned long long line =
        env->error.status == SPILL_ERR_DATA ? sp_source_line_number(env, input, offset) : 0;
    return line > 0 && sp_error_suffix(env, " (at line %llu)", line);
}

bool sp_source_read_some(sp_env *env, sp_source *source, const sp_input *input, void *data,
                         size_t bytes, uint64_t offset, size_t *got)
{
    /* Some of AMD's processors copy five times slower to just past the source's place in a page. A
     * short read puts the file out of step with the buffer, for this read and those after it. */
    bool is_slow = ((uintptr_t)data - offset - 1) % PAGE_BYTES < SLOW_LEAD_BYTES;
    return read_counted(env, source, input, data, is_slow ? sp_min(bytes, PAGE_BYTES / 2) : bytes,
                        offset, got);
}

bool sp_source_read(sp_env *env, sp_source *source, const sp_input *input, void *data, size_t bytes,
                    uint64_t offset, size_t *got)
{
    *got = 0;
    for (size_t part = 1; part > 0 && *got < bytes; *got += part) {
        if (!read_counted(env, source, input, (char *)data + *got, bytes - *got, offset + *got,
                          &part))
            return false;
    }
    return true;
}

bool sp_source_finish(sp_env *env, sp_source *source)
{
    leave(env, source);
    return sp_input_verify(env, &source->plain);
}

void sp_source_close(sp_env *env, sp_source *source)
{
    leave(env, source);
    sp_input_reader_close(&source->plain);
}

unsigned long long sp_source_line_number(sp_env *env, const sp_input *input, uint64_t offset)
{
    sp_env aside = {.shared = env->shared, .sizes = env->sizes};
    sp_source source = {0};
    char part[16 << 10];
    unsigned long long number = 1;
    char previous = 0;
    for (size_t at = 0, bytes; at < offset; at += bytes) {
        if (env->abandoned || !sp_keep_going(&aside) ||
            !read_text(&aside, &source, input, part, sp_min(sizeof part, offset - at), at,
                       &bytes) ||
            bytes == 0) {
            number = 0;
            break;
        }
        number += (part[0] == '\r') | ((part[0] == '\n') & (previous != '\r'));
        unsigned ends = 0;
        for (size_t i = 1; i < bytes; i++)
            ends += (unsigned)((part[i] == '\r') | ((part[i] == '\n') & (part[i - 1] != '\r')));
        number += ends;
        previous = part[bytes - 1];
    }
    sp_source_close(&aside, &source);
    return number;
}
