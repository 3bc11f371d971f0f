#include "formats/files/text_reader.h"

#include <stdarg.h>
#include <stdio.h>

#include "formats/files/decoder.h"
#include "formats/text/scan.h"

enum { PAGE_BYTES = 4096, SLOW_LEAD_BYTES = 32, COUNTED_BYTES = 16 << 10 };
enum { DIRECT_BYTES_MIN = 512 << 10, LAST_LINE_BYTES = 64 << 10 };

static void leave(sp_env *env, sp_text_reader *reader)
{
    sp_read_ahead_stop(env, &reader->ahead);
    sp_pass_cursor_close(env, &reader->piece);
    sp_pass_cursor_close(env, &reader->aside);
    sp_text_window_free(env, &reader->kept);
    reader->kept = (sp_text_window){0};
    reader->keeps = false;
}

/* Reads the piece around the page cache, unless it is there already. */
static bool bypass_cache(sp_env *env, sp_text_reader *reader)
{
    const sp_split *split = &reader->split;
    const sp_input *input = split->input;
    if (!sp_input_is_local_file(input) || split->end - split->start < DIRECT_BYTES_MIN ||
        !(split->crowds_cache || sp_scratch_is_always_direct(sp_scratch_of(env))))
        return true;
    if (!sp_input_open(env, &reader->plain, input))
        return false;
    if (sp_file_is_cached(&reader->plain.file, split->start + (split->end - split->start) / 2))
        return true;
    sp_input_reader direct = {0};
    if (!sp_input_open(env, &direct, input)) {
        sp_input_reader_close(&direct);
        return false;
    }
    return sp_read_ahead_start(env, &reader->ahead, direct.file, split->start,
                               sp_min(split->end + LAST_LINE_BYTES, input->bytes));
}

static bool read_ahead(sp_env *env, sp_text_reader *reader, void *data, size_t bytes,
                       uint64_t offset, size_t *got)
{
    if (sp_read_ahead_read(env, &reader->ahead, data, bytes, offset, got))
        return true;
    if (env->error.status != SPILL_ERR_DAMAGED)
        return false;
    /* The file has shrunk, which a plain read will report in the usual words. */
    sp_error_take(env, NULL);
    sp_read_ahead_stop(env, &reader->ahead);
    return sp_input_read_some(env, &reader->plain, reader->split.input, data, bytes, offset, got);
}

bool sp_text_reader_begin(sp_env *env, sp_text_reader *reader, const sp_split *split)
{
    leave(env, reader);
    reader->split = *split;
    reader->plain.download.expected_end = split->end;
    return split->input->is_decoded ? sp_pass_cursor_open(env, &reader->piece, split)
                                    : bypass_cache(env, reader);
}

void sp_text_reader_keep_from(sp_env *env, sp_text_reader *reader, uint64_t offset)
{
    const sp_input *input = reader->split.input;
    reader->keeps = input->object != NULL && !input->is_decoded;
    if (!reader->keeps || (reader->kept.scratch != NULL && offset >= reader->kept.start &&
                           offset <= reader->kept.end))
        return;
    sp_text_window_free(env, &reader->kept);
    reader->kept =
        (sp_text_window){sp_scratch_of(env), env->shared->block_bytes, offset, .end = offset};
}

static bool read_kept(sp_env *env, sp_text_reader *reader, const sp_input *input, void *data,
                      size_t bytes, uint64_t offset, size_t *got)
{
    sp_text_window *kept = &reader->kept;
    if (offset == kept->end) {
        size_t room_bytes;
        char *room = sp_text_window_room(env, kept, 0, 1, &room_bytes);
        if (room == NULL || !sp_input_read_some(env, &reader->plain, input, room,
                                                sp_min(room_bytes, bytes), offset, got))
            return false;
        sp_text_window_extend(kept, *got);
    }
    return offset == kept->end || sp_text_window_read(env, kept, data, bytes, offset, got);
}

static bool read_text(sp_env *env, sp_text_reader *reader, const sp_input *input, void *data,
                      size_t bytes, uint64_t offset, size_t *got)
{
    bool may_be_plain =
        input->is_guessed && input->codec == NULL && input->encoding == NULL && input->root == NULL;
    const sp_text_window *kept = &reader->kept;
    if (kept->scratch != NULL && input == reader->split.input && offset >= kept->start &&
        offset < kept->end + reader->keeps)
        return read_kept(env, reader, input, data, bytes, offset, got);
    if (input == reader->split.input && sp_read_ahead_covers(&reader->ahead, offset))
        return read_ahead(env, reader, data, bytes, offset, got);
    /* For plain text a decoder would give the same bytes, but would copy them twice. */
    if (may_be_plain && reader->probed != input) {
        if (!sp_decoder_is_needed(env, &reader->plain, input, &reader->is_guess_wrong))
            return false;
        reader->probed = input;
    }
    if (!input->is_decoded || (may_be_plain && !reader->is_guess_wrong))
        return sp_input_read_some(env, &reader->plain, input, data, bytes, offset, got);
    if (sp_pass_cursor_reaches(&reader->piece, input, offset)) {
        sp_pass_cursor_close(env, &reader->aside);
        return sp_pass_cursor_read(env, &reader->piece, data, bytes, offset, got);
    }
    return (sp_pass_cursor_reaches(&reader->aside, input, offset) ||
            sp_pass_cursor_open(env, &reader->aside, &(sp_split){input, .end = SP_OPEN_END})) &&
           sp_pass_cursor_read(env, &reader->aside, data, bytes, offset, got);
}

static bool read_counted(sp_env *env, sp_text_reader *reader, const sp_input *input, void *data,
                         size_t bytes, uint64_t offset, size_t *got)
{
    if (read_text(env, reader, input, data, bytes, offset, got)) {
        sp_count(env, SP_BYTES_READ, *got);
        return true;
    }
    unsigned long long line =
        env->error.status == SPILL_ERR_DATA ? sp_line_number_at(env, input, offset) : 0;
    return line > 0 && sp_error_suffix(env, " (at line %llu)", line);
}

unsigned long long sp_line_number_at(sp_env *env, const sp_input *input, uint64_t offset)
{
    sp_env aside = {.shared = env->shared, .sizes = env->sizes};
    sp_text_reader reader = {0};
    char part[COUNTED_BYTES + SP_SCAN_STEP];
    sp_line_mark from = input->spool != NULL && !input->is_decoded
                            ? sp_spool_mark(input->spool, offset)
                            : (sp_line_mark){0};
    unsigned long long number = 1 + from.line_ends;
    bool after_cr = from.after_cr;
    for (size_t at = from.offset, bytes; at < offset; at += bytes) {
        if (env->abandoned || !sp_keep_going(&aside) ||
            !read_text(&aside, &reader, input, part, sp_min(COUNTED_BYTES, offset - at), at,
                       &bytes) ||
            bytes == 0) {
            number = 0;
            break;
        }
        number += sp_scan_count_lines((spill_str){part, bytes}, &after_cr);
    }
    sp_text_reader_close(&aside, &reader);
    return number;
}

bool sp_text_reader_read_some(sp_env *env, sp_text_reader *reader, const sp_input *input,
                              void *data, size_t bytes, uint64_t offset, size_t *got)
{
    /* Some AMD processors copy five times slower when the destination's offset in its page is just
     * past the source's. A short read shifts the file against the buffer, for this read and later
     * ones. */
    bool is_slow = ((uintptr_t)data - offset - 1) % PAGE_BYTES < SLOW_LEAD_BYTES;
    return read_counted(env, reader, input, data, is_slow ? sp_min(bytes, PAGE_BYTES / 2) : bytes,
                        offset, got);
}

bool sp_text_reader_read(sp_env *env, sp_text_reader *reader, const sp_input *input, void *data,
                         size_t bytes, uint64_t offset, size_t *got)
{
    *got = 0;
    for (size_t part = 1; part > 0 && *got < bytes; *got += part) {
        if (!read_counted(env, reader, input, (char *)data + *got, bytes - *got, offset + *got,
                          &part))
            return false;
    }
    return true;
}

bool sp_text_reader_finish(sp_env *env, sp_text_reader *reader)
{
    const sp_split *split = &reader->split;
    if (split->crowds_cache && reader->plain.input == split->input)
        sp_file_uncache(&reader->plain.file, split->start, split->end - split->start);
    leave(env, reader);
    return sp_input_verify(env, &reader->plain);
}

void sp_text_reader_close(sp_env *env, sp_text_reader *reader)
{
    leave(env, reader);
    sp_read_ahead_free(env, &reader->ahead);
    sp_input_reader_close(&reader->plain);
}

bool sp_fail_at(sp_env *env, const sp_input *input, uint64_t offset, const char *format, ...)
{
    char text[sizeof env->error.message];
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    return sp_fail(env, SPILL_ERR_DATA, "%s, line %llu: %s", sp_input_name(input),
                   sp_line_number_at(env, input, offset), text);
}

void sp_locate_error(sp_env *env, const sp_input *input, uint64_t offset)
{
    unsigned long long number = sp_line_number_at(env, input, offset);
    if (number > 0)
        sp_error_suffix(env, " (%s, line %llu)", sp_input_name(input), number);
}
