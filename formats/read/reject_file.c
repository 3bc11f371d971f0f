#include "formats/read/reject_file.h"

#include <inttypes.h>

#include "formats/files/text_reader.h"
#include "formats/text/utf8.h"

enum { PART_BYTES = 16 << 10 };

typedef struct reject_file {
    sp_env *env;
    sp_publication *out;
    sp_buffer text;
    sp_reject_cursor cursor;

    /* Lines are counted on from the first in a series of pieces that were read whole. That one's
     * own line takes a read of all before it, which is usually just the header, so it is looked up
     * only for a reject. */
    const sp_input *input;
    const sp_reading *first; /* NULL between series */
    uint64_t first_line;     /* 0 until it is looked up */
    uint64_t lines;          /* from the start of that piece to the start of this one */
    bool after_cr;
} reject_file;

static bool flush(reject_file *it)
{
    size_t bytes = it->text.bytes;
    it->text.bytes = 0;
    return sp_file_write(it->env, &it->out->file, it->text.data, bytes, SP_STREAM);
}

/* A spreadsheet runs a field as a formula if it starts with one of = + - @, even within quotes or
 * after white space. An apostrophe before it prevents that. One also goes before a field that
 * starts with an apostrophe, so that removing it always gives the text back. */
static bool put_field(reject_file *it, spill_str field, char after)
{
    bool is_guarded = field.len > 0 && strchr("=+-@' \t\r\n", *field.ptr) != NULL;
    if (!sp_buffer_append(it->env, &it->text, "\"'", 1 + (size_t)is_guarded))
        return false;
    for (size_t at = 0; at < field.len;) {
        size_t end = sp_min(at + PART_BYTES, field.len);
        if (!sp_buffer_reserve(it->env, &it->text, it->text.bytes + 2 * (end - at)))
            return false;
        for (char *text = it->text.data; at < end; at++) {
            text[it->text.bytes++] = field.ptr[at];
            if (field.ptr[at] == '"')
                text[it->text.bytes++] = '"';
        }
        if (it->text.bytes >= PART_BYTES && !flush(it))
            return false;
    }
    return sp_buffer_append(it->env, &it->text, (char[]){'"', after}, 2);
}

static bool find_first_line(reject_file *it)
{
    /* The piece has counted an LF at its start, even if that belongs to the CR before. */
    uint64_t counted = it->first->starts_with_lf;
    uint64_t line = sp_line_number_at(it->env, it->input, it->first->start + counted);
    it->first_line = line - counted;
    return line > 0 || sp_fail(it->env, SPILL_ERR_IO, "cannot read %s again to number its lines",
                               sp_input_name(it->input));
}

static bool put_rejects(reject_file *it, const sp_reject_log *log, const sp_reading *reading)
{
    if ((it->first_line == 0 && !find_first_line(it)) ||
        !sp_reject_cursor_start(it->env, &it->cursor, log, reading))
        return false;
    const sp_reject *reject = &it->cursor.reject;
    for (bool ok = true; ok && sp_keep_going(it->env) && sp_reject_cursor_next(&it->cursor);)
        ok = put_field(it, sp_str(sp_input_name(it->input)), ',') &&
             sp_buffer_printf(it->env, &it->text, "%" PRIu64 ",",
                              it->first_line + it->lines + reject->line) &&
             put_field(it, reject->reason, ',') && put_field(it, reject->text, '\n');
    return sp_ok(it->env);
}

static bool put_piece(reject_file *it, const sp_reject_source *source, size_t piece)
{
    const sp_input *input = sp_splits_find(source->splits, piece).input;
    const sp_reading_list *list = source->pieces[piece];
    const sp_reading *reading = list != NULL ? &list->reading : &(sp_reading){0};
    if (input != it->input)
        it->first = NULL;
    it->input = input;
    if (reading->has_text) {
        if (it->first == NULL) {
            it->first = &source->pieces[piece]->reading;
            it->first_line = it->lines = 0;
        } else {
            it->lines -= it->after_cr && reading->starts_with_lf;
        }
        if (reading->rejects.rows > 0 && !put_rejects(it, source->log, reading))
            return false;
        it->lines += reading->lines;
        it->after_cr = reading->ends_with_cr;
    }
    if (!reading->is_whole)
        it->first = NULL;
    return true;
}

bool sp_reject_file_write(sp_env *env, const sp_reject_log *log, sp_publication *out)
{
    reject_file it = {env, .out = out};
    bool ok = sp_buffer_printf(env, &it.text, "file,line,reason,text\n");
    for (const sp_reject_source *source = log->sources; source != NULL; source = source->next) {
        for (size_t piece = 0; ok && piece < source->splits->pieces; piece++)
            ok = put_piece(&it, source, piece);
    }
    ok = ok && flush(&it);
    sp_reader_free(it.cursor.reader);
    sp_buffer_free(env, &it.text);
    return ok;
}
