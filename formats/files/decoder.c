#include "formats/files/decoder.h"

#include <assert.h>

#include "formats/files/encoding.h"
#include "formats/files/json_root.h"
#include "formats/files/signature.h"
#include "formats/text/utf8.h"

enum {
    UNCONVERTED_BYTES = 16 << 10,
    /* Enough of a file's head to tell its compression, and the memory which that takes. */
    CODEC_HEAD_BYTES = 64,
    /* A decoder's limit, in units of the largest record. The budget reserves four of those, and a
     * worker's share is worth one more. */
    LIMIT_RECORDS = 5,
    RECORDS_PER_BUDGET = 16,
};

struct sp_decoder {
    const sp_input *input;
    sp_decompressor *main;
    sp_decode_ahead ahead;
    bool is_codec_known;
    sp_head head; /* the input's first bytes, if they were read to find the codec */

    sp_json_root root;

    bool mark_known;
    const char *encoding; /* NULL unless there is a transcoder */
    sp_transcoder *transcoder;
    size_t unconverted_bytes;
    char unconverted[UNCONVERTED_BYTES];
};

static const struct byte_order_mark {
    spill_str bytes;
    const char *encoding;
} marks[] = {{{"\xFF\xFE\0\0", 4}, "UTF-32LE"},
             {{"\0\0\xFE\xFF", 4}, "UTF-32BE"},
             {{"\xFF\xFE", 2}, "UTF-16LE"},
             {{"\xFE\xFF", 2}, "UTF-16BE"},
             {{SP_BYTE_ORDER_MARK, 3}, NULL}};

static const struct byte_order_mark *mark_of(const char *text, size_t bytes)
{
    for (const struct byte_order_mark *it = marks; it < marks + SP_LENGTH(marks); it++) {
        if (bytes >= it->bytes.len && memcmp(text, it->bytes.ptr, it->bytes.len) == 0)
            return it;
    }
    return NULL;
}

static bool may_start_mark(char first_byte)
{
    return first_byte == '\xFF' || first_byte == '\xFE' || first_byte == '\xEF' ||
           first_byte == '\0';
}

static size_t limit_bytes(const sp_env *env)
{
    return LIMIT_RECORDS * env->shared->record_bytes_max;
}

static bool refuse(sp_env *env, const sp_input *input, size_t bytes)
{
    size_t budget_bytes = sp_round_up(bytes / LIMIT_RECORDS * RECORDS_PER_BUDGET + 1, SPILL_MIB);
    return sp_fail(env, SPILL_ERR_MEMORY,
                   "%s needs %s to decompress, which takes a memory budget of %s; allow more "
                   "memory, or decompress it through a pipe",
                   sp_input_name(input), sp_format_size(bytes).text,
                   sp_format_size(budget_bytes).text);
}

/* Reads only as many bytes as it takes to recognise the format, as a pipe may be slow to give more.
 */
static bool read_head(sp_env *env, sp_input_reader *reader, const sp_input *input, sp_head *head,
                      size_t *bytes)
{
    size_t got = 0;
    /* So much of a URL is known without a request. */
    size_t most = input->object != NULL ? SP_OBJECT_HEAD_BYTES : sizeof *head;
    while (
        sp_input_read_some(env, reader, input, head->bytes + *bytes, most - *bytes, *bytes, &got) &&
        got > 0 && (*bytes += got) < CODEC_HEAD_BYTES &&
        (sp_may_start_codec(*head->bytes) || (may_start_mark(*head->bytes) && *bytes < 4))) {
    }
    return sp_ok(env);
}

static bool check_uncompressed(sp_env *env, const sp_input *input, const sp_head *head,
                               size_t bytes)
{
    const char *name = sp_input_name(input);
    const char *promised = bytes > 0 ? sp_compression_by_name(name) : NULL;
    return sp_refuse_binary_content(env, name, head, bytes) &&
           (promised == NULL ||
            sp_fail(env, SPILL_ERR_DATA,
                    "the name of %s promises %s compression, but its bytes are in none that spill "
                    "reads; if it is text, rename it, and otherwise decompress it through a pipe",
                    name, promised));
}

static bool choose(sp_env *env, sp_input_reader *reader, sp_input *input, sp_text_form form)
{
    sp_head head = {0};
    size_t bytes = 0;
    if (!read_head(env, reader, input, &head, &bytes))
        return false;
    const struct byte_order_mark *mark = mark_of(head.bytes, bytes);
    input->encoding = form.encoding;
    input->root = form.root;
    input->codec = sp_codec_of(&head, input->path);
    if (input->codec == NULL && !form.is_binary && !check_uncompressed(env, input, &head, bytes))
        return false;
    input->is_binary = form.is_binary;
    input->is_guessed = false;
    input->is_decoded = input->codec != NULL || form.root != NULL ||
                        (mark != NULL ? mark->encoding : form.encoding) != NULL;
    input->codec_bytes = input->codec != NULL ? input->codec->decoder_bytes(env, &head) : 0;
    return sp_ok(env) &&
           (input->codec_bytes <= limit_bytes(env) || refuse(env, input, input->codec_bytes));
}

bool sp_decoder_choose(sp_env *env, sp_input *input, sp_text_form form)
{
    sp_input_reader reader = {0};
    bool ok = choose(env, &reader, input, form);
    sp_input_reader_close(&reader);
    return ok;
}

bool sp_decoder_examine(sp_env *env, sp_input *input, sp_text_form form)
{
    sp_input_reader reader = {0};
    bool ok = sp_input_examine_open(env, &reader, input) &&
              (input->is_stream || input->object != NULL || choose(env, &reader, input, form));
    sp_input_reader_close(&reader);
    return ok;
}

bool sp_decoder_is_needed(sp_env *env, sp_input_reader *reader, const sp_input *input,
                          bool *is_needed)
{
    sp_input chosen = *input;
    bool ok = choose(env, reader, &chosen, (sp_text_form){0});
    *is_needed = chosen.is_decoded;
    return ok;
}

void sp_decoder_guess(sp_input *input, const sp_input *like, sp_text_form form)
{
    input->is_decoded = input->is_guessed = true;
    input->encoding = form.encoding;
    input->root = form.root;
    input->codec = like->codec;
    input->codec_bytes = like->codec_bytes;
}

sp_decoder *sp_decoder_open(sp_env *env, const sp_input *input)
{
    sp_decoder *it = sp_alloc(env, sizeof *it);
    if (it == NULL || (it->main = sp_decompressor_open(env, input)) == NULL) {
        sp_free(env, it);
        return NULL;
    }
    it->input = input;
    it->main->reader.download.expected_end = input->is_guessed ? input->bytes : 0;
    it->main->coder.limit_bytes = limit_bytes(env);
    it->ahead.monitor = (sp_monitor)SP_MONITOR;
    it->is_codec_known = !input->is_guessed;
    it->mark_known = input->is_binary;
    it->root.path = input->root;
    return it;
}

void sp_decoder_free(sp_env *env, sp_decoder *decoder)
{
    if (decoder == NULL)
        return;
    sp_decode_ahead_free(env, &decoder->ahead);
    sp_decompressor_free(env, decoder->main);
    sp_transcoder_free(env, decoder->transcoder);
    sp_free(env, decoder);
}

sp_decode_ahead *sp_decoder_ahead(sp_decoder *decoder)
{
    return &decoder->ahead;
}

static bool is_invalid(sp_env *env, const sp_decoder *it)
{
    return sp_fail(env, SPILL_ERR_DATA, "%s is not valid %s; name the encoding that it is in",
                   sp_input_name(it->input), it->encoding);
}

static bool is_unsound(sp_env *env, const sp_decoder *it, const char *fault)
{
    const sp_decompressor *main = it->main;
    if (main->codec == &sp_conversion_codec)
        return is_invalid(env, it);
    return main->coder.refused_bytes != 0
               ? refuse(env, it->input, main->coder.refused_bytes)
               : sp_fail(env, SPILL_ERR_DATA, "%s is %s data that is %s; get a sound copy of it",
                         sp_input_name(it->input), main->codec->name, fault);
}

/* Decodes across members. Once it has some text it stops at whatever may wait or fail. */
static bool run_codec(sp_env *env, sp_decoder *it, char *out, size_t room_bytes, size_t *got)
{
    for (bool at_end = false; !at_end;) {
        sp_decompressor *main = it->main;
        *got += sp_decode_ahead_text(&it->ahead, out + *got, room_bytes - *got);
        bool failed = main->progress == SP_CODER_FAILED;
        bool is_due = main->progress != SP_MID_MEMBER && !failed && it->ahead.text == NULL &&
                      sp_decode_ahead_reach(&it->ahead, main);
        if (*got > 0 &&
            (failed || is_due || main->needs_input || room_bytes - *got < SP_DECODE_BYTES_MIN))
            return sp_ok(env);
        if (failed)
            return is_unsound(env, it, "damaged");
        if (is_due ? !sp_decode_ahead_take_over(env, &it->ahead, &it->main)
                   : main->needs_input && !sp_decompressor_refill(env, main, &at_end))
            return false;
        if (!is_due && !at_end)
            *got += sp_decompressor_run(env, main, out + *got, room_bytes - *got);
    }
    return it->main->progress == SP_MEMBER_ENDED ||
           is_unsound(env, it,
                      it->main->follows_member ? "cut short, or followed by something else"
                                               : "cut short");
}

static bool find_codec(sp_env *env, sp_decoder *it)
{
    sp_decompressor *main = it->main;
    main->unread.ptr = it->head.bytes;
    if (!read_head(env, &main->reader, it->input, &it->head, &main->unread.len))
        return false;
    it->is_codec_known = true;
    main->codec = sp_codec_of(&it->head, it->input->path);
    return main->codec != NULL || check_uncompressed(env, it->input, &it->head, main->unread.len);
}

static bool decompress(sp_env *env, sp_decoder *it, char *out, size_t room_bytes, size_t *got)
{
    *got = 0;
    if (!it->is_codec_known && !find_codec(env, it))
        return false;
    return it->main->codec != NULL ? run_codec(env, it, out, room_bytes, got)
                                   : sp_decompressor_read(env, it->main, out, room_bytes, got);
}

static bool add_unconverted(sp_env *env, sp_decoder *it, size_t *got)
{
    if (!decompress(env, it, it->unconverted + it->unconverted_bytes,
                    UNCONVERTED_BYTES - it->unconverted_bytes, got))
        return false;
    it->unconverted_bytes += *got;
    return true;
}

static void drop_unconverted(sp_decoder *it, size_t bytes)
{
    it->unconverted_bytes -= bytes;
    memmove(it->unconverted, it->unconverted + bytes, it->unconverted_bytes);
}

/* In a file that is not compressed, a conversion without state takes the place of the codec. Later
 * parts can then be converted ahead. */
static bool start_converting(sp_env *env, sp_decoder *it, size_t mark_bytes)
{
    sp_decompressor *main = it->main;
    if ((it->transcoder = sp_transcoder_open(env, it->encoding)) == NULL)
        return false;
    if (main->codec == NULL && sp_can_decode_ahead(it->input) &&
        !sp_transcoder_has_state(it->transcoder)) {
        main->codec = &sp_conversion_codec;
        main->coder.context = it->transcoder;
        sp_decompressor_seek(main, mark_bytes);
        it->unconverted_bytes = 0;
    } else {
        drop_unconverted(it, mark_bytes);
    }
    return true;
}

static bool read_mark(sp_env *env, sp_decoder *it)
{
    const char *text = it->unconverted;
    size_t got;
    do {
        if (!add_unconverted(env, it, &got))
            return false;
    } while (got > 0 && may_start_mark(*text) &&
             it->unconverted_bytes < (*text == '\xEF' ? 3 : UNCONVERTED_BYTES));

    size_t bytes = it->unconverted_bytes;
    sp_head head;
    memcpy(head.bytes, text, sizeof head);
    if (!sp_refuse_binary_content(env, sp_input_name(it->input), &head, sp_min(bytes, sizeof head)))
        return false;
    const struct byte_order_mark *mark = mark_of(text, bytes);
    /* Lines without a zero byte are not UTF-16, however they start. */
    if (mark != NULL && mark->encoding != NULL && memchr(text, 0, bytes) == NULL &&
        memchr(text, '\n', bytes) != NULL)
        mark = NULL;
    it->encoding = mark != NULL ? mark->encoding : it->input->encoding;
    it->mark_known = true;
    return it->encoding == NULL || start_converting(env, it, mark != NULL ? mark->bytes.len : 0);
}

static bool convert(sp_env *env, sp_decoder *it, char *out, size_t room_bytes, size_t *got)
{
    for (size_t added = 1, room = room_bytes;;) {
        spill_str in = {it->unconverted, it->unconverted_bytes};
        bool at_end = added == 0 && in.len == 0;
        bool is_valid = sp_transcoder_run(it->transcoder, at_end ? NULL : &in, &out, &room);
        drop_unconverted(it, it->unconverted_bytes - in.len);
        if ((*got = room_bytes - room) > 0 || at_end)
            return true;
        if (!is_valid || added == 0)
            return is_invalid(env, it);
        if (!add_unconverted(env, it, &added))
            return false;
    }
}

static bool read_utf8(sp_env *env, sp_decoder *decoder, char *out, size_t room_bytes, size_t *got)
{
    if (!decoder->mark_known && !read_mark(env, decoder))
        return false;
    if (decoder->encoding != NULL && decoder->main->codec != &sp_conversion_codec)
        return convert(env, decoder, out, room_bytes, got);
    if (decoder->unconverted_bytes == 0)
        return decompress(env, decoder, out, room_bytes, got);
    *got = sp_min(decoder->unconverted_bytes, room_bytes);
    memcpy(out, decoder->unconverted, *got);
    drop_unconverted(decoder, *got);
    return true;
}

bool sp_decoder_read(sp_env *env, sp_decoder *decoder, char *out, size_t room_bytes, size_t *got)
{
    assert(room_bytes >= SP_DECODE_BYTES_MIN);
    if (!read_utf8(env, decoder, out, room_bytes, got))
        return false;
    const char *root = decoder->root.path;
    const char *fault = root != NULL ? sp_json_root_pick(&decoder->root, out, *got) : NULL;
    return fault == NULL || sp_fail(env, SPILL_ERR_DATA, "cannot read the array \"%s\" of %s: %s",
                                    root, sp_input_name(decoder->input), fault);
}
