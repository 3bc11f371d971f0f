#include "formats/files/source.h"

#include <stdarg.h>
#include <stdio.h>

enum { PAGE_BYTES = 4096, SLOW_LEAD_BYTES = 32 };

static void leave(sp_env *env, sp_source *source)
{
    sp_place_leave(env, &source->piece);
    sp_place_leave(env, &source->aside);
    sp_text_window_free(env, &source->kept);
    source->kept = (sp_text_window){0};
    source->keeps = false;
}

bool sp_source_begin(sp_env *env, sp_source *source, const sp_split *split)
{
    leave(env, source);
    source->split = *split;
    source->plain.download.expected_end = split->end;
    return !split->input->is_decoded || sp_place_take(env, &source->piece, split);
}

void sp_source_keep_from(sp_env *env, sp_source *source, uint64_t offset)
{
    const sp_input *input = source->split.input;
    source->keeps = input->object != NULL && !input->is_decoded;
    if (!source->keeps || (source->kept.scratch != NULL && offset >= source->kept.start &&
                           offset <= source->kept.end))
        return;
    sp_text_window_free(env, &source->kept);
    source->kept =
        (sp_text_window){sp_scratch_of(env), env->shared->block_bytes, offset, .end = offset};
}

static bool read_kept(sp_env *env, sp_source *source, const sp_input *input, void *data,
                      size_t bytes, uint64_t offset, size_t *got)
{
    sp_text_window *kept = &source->kept;
    if (offset == kept->end) {
        size_t room_bytes;
        char *room = sp_text_window_room(env, kept, 0, 1, &room_bytes);
        if (room == NULL || !sp_input_read_some(env, &source->plain, input, room,
                                                sp_min(room_bytes, bytes), offset, got))
            return false;
        sp_text_window_extend(kept, *got);
    }
    return offset == kept->end || sp_text_window_read(env, kept, data, bytes, offset, got);
}

static bool read_text(sp_env *env, sp_source *source, const sp_input *input, void *data,
                      size_t bytes, uint64_t offset, size_t *got)
{
    const sp_text_window *kept = &source->kept;
    if (kept->scratch != NULL && input == source->split.input && offset >= kept->start &&
        offset < kept->end + source->keeps)
        return read_kept(env, source, input, data, bytes, offset, got);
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
    const sp_split *split = &source->split;
    if (split->crowds_cache && source->plain.input == split->input)
        sp_file_uncache(&source->plain.file, split->start, split->end - split->start);
    leave(env, source);
    return sp_input_verify(env, &source->plain);
}

void sp_source_close(sp_env *env, sp_source *source)
{
    leave(env, source);
    sp_input_reader_close(&source->plain);
}

bool sp_fail_at(sp_env *env, const sp_input *input, uint64_t offset, const char *format, ...)
{
    char text[sizeof env->error.message];
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    return sp_fail(env, SPILL_ERR_DATA, "%s, line %llu: %s", sp_input_name(input),
                   sp_source_line_number(env, input, offset), text);
}

void sp_source_locate(sp_env *env, const sp_input *input, uint64_t offset)
{
    unsigned long long number = sp_source_line_number(env, input, offset);
    if (number > 0)
        sp_error_suffix(env, " (%s, line %llu)", sp_input_name(input), number);
}
