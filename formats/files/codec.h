/* formats/files/codec.h: the compression formats, behind one table.
 *
 * A compressed file is a series of members (frames, streams), each complete in itself. So workers
 * compress parts of an output independently, and a reader must go on after the first.
 */
#ifndef SPILL_FORMATS_FILES_CODEC_H
#define SPILL_FORMATS_FILES_CODEC_H

#include "base/memory.h"

/* The first bytes of a file, with zeroes after its end. */
typedef struct sp_head {
    char bytes[64];
} sp_head;

/* A library at work. All that it allocates is charged, and released together. */
typedef struct sp_coder {
    sp_env *env; /* of whichever thread is calling */
    size_t limit_bytes;
    spill_str in; /* these move on as it decodes */
    char *out;
    size_t out_bytes;

    void *state;
    struct sp_loan *loans;
    size_t held_bytes;
    size_t refused_bytes; /* what it would have held, when that was over the limit */
} sp_coder;

typedef enum sp_progress { SP_MID_MEMBER, SP_MEMBER_ENDED, SP_CODER_FAILED } sp_progress;

typedef struct sp_codec {
    const char *name;
    const char *extension;
    spill_str magic;
    bool is_slow; /* decoding takes longer than most work on the text */
    /* The memory that decoding the first member takes. */
    size_t (*decoder_bytes)(sp_env *env, const sp_head *head);
    /* Before each member. */
    bool (*begin)(sp_coder *coder);
    /* Goes as far as in and out allow. Unless it is for want of memory, a failure is damage. */
    sp_progress (*decode)(sp_coder *coder);

    /* Encoding a member of n bytes takes encoder_bytes + n * encoder_factor of memory. */
    size_t encoder_bytes;
    size_t encoder_factor;
    size_t (*encode)(sp_coder *coder);
} sp_codec;

/* Each gives NULL if there is none. */
const sp_codec *sp_codec_of(const sp_head *given);
const sp_codec *sp_codec_by_name(const char *path);

bool sp_may_start_codec(char first_byte);

void sp_coder_release(sp_coder *coder);

static inline size_t sp_member_bytes_max(size_t text_bytes)
{
    return text_bytes + text_bytes / 64 + 1024;
}

/* Writes text as one member to out, which has room for that. Gives its size, or 0 on failure. */
SP_MUST_USE size_t sp_codec_encode(sp_env *env, const sp_codec *codec, spill_str text, char *out);

#endif
