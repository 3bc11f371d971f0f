#include "formats/files/decompressor.h"

#include "base/pool.h"

/* A conversion may leave part of a character, and a compression takes all that it is given. */
enum { LEFT_BYTES_MAX = 3 };

size_t sp_decode_bytes(const sp_env *env)
{
    size_t forced = env->shared->tuning.piece_bytes;
    return sp_clamp(forced != 0 ? forced : SIZE_MAX, SP_DECODE_BYTES_MIN, env->shared->block_bytes);
}

sp_decompressor *sp_decompressor_open(sp_env *env, const sp_input *input)
{
    size_t read_bytes = sp_decode_bytes(env) / 2;
    size_t bytes = sp_min(read_bytes, input->is_stream ? SIZE_MAX : input->bytes);
    sp_decompressor *it = sp_alloc(env, sizeof *it + LEFT_BYTES_MAX + bytes);
    if (it != NULL) {
        *it = (sp_decompressor){input, input->codec, .read_bytes = sp_max(bytes, 1)};
        sp_decompressor_seek(it, 0);
    }
    return it;
}

void sp_decompressor_free(sp_env *env, sp_decompressor *it)
{
    if (it == NULL)
        return;
    it->coder.env = env;
    sp_coder_release(&it->coder);
    sp_input_reader_close(&it->reader);
    sp_free(env, it);
}

void sp_decompressor_seek(sp_decompressor *it, uint64_t offset)
{
    it->offset = offset;
    it->unread.len = 0;
    it->coder.in = (spill_str){it->stored, 0};
    it->coder.refused_bytes = 0;
    it->progress = SP_MEMBER_ENDED;
    it->needs_input = true;
}

bool sp_decompressor_read(sp_env *env, sp_decompressor *it, char *out, size_t room_bytes,
                          size_t *got)
{
    if (it->unread.len > 0) {
        memcpy(out, it->unread.ptr, *got = sp_min(room_bytes, it->unread.len));
        it->unread = (spill_str){it->unread.ptr + *got, it->unread.len - *got};
    } else if (!sp_keep_going(env) ||
               !sp_input_read_some(env, &it->reader, it->input, out, room_bytes, it->offset, got) ||
               !sp_input_verify(env, &it->reader)) {
        return false;
    }
    it->offset += *got;
    return true;
}

bool sp_decompressor_refill(sp_env *env, sp_decompressor *it, bool *at_end)
{
    spill_str *in = &it->coder.in;
    size_t got;
    in->ptr = memmove(it->stored, in->ptr, in->len);
    if (!sp_decompressor_read(env, it, it->stored + in->len,
                              it->read_bytes - it->offset % it->read_bytes, &got))
        return false;
    in->len += got;
    it->needs_input = *at_end = got == 0;
    return true;
}

size_t sp_decompressor_run(sp_env *env, sp_decompressor *it, char *out, size_t room_bytes)
{
    sp_coder *coder = &it->coder;
    spill_str *in = &coder->in;
    size_t given = in->len;
    bool starts_member = it->progress == SP_MEMBER_ENDED;
    /* Zeroes may pad a member, unless the format has no magic, and so may start with one. */
    for (; starts_member && it->codec->magic.len > 0 && in->len > 0 && *in->ptr == 0; in->len--)
        in->ptr++;
    it->needs_input = starts_member && in->len == 0;
    if (it->progress == SP_CODER_FAILED || it->needs_input || in->len < given)
        return 0;

    sp_pool_expect_delay(env);
    coder->env = env;
    coder->out = out;
    coder->out_bytes = room_bytes;
    it->progress =
        !starts_member || it->codec->begin(coder) ? it->codec->decode(coder) : SP_CODER_FAILED;
    if (it->progress == SP_CODER_FAILED)
        return 0;
    size_t bytes = room_bytes - coder->out_bytes;
    it->follows_member |= it->progress == SP_MEMBER_ENDED;
    it->needs_input = it->progress == SP_MID_MEMBER && bytes == 0 && in->len == given &&
                      in->len <= LEFT_BYTES_MAX;
    return bytes;
}
