/* formats/files/input.h: one of the user's files: its identity, and reads at any offset.
 *
 * Once examined, an input is the bytes that the file had then. What is appended later is not
 * part of it, and any other change is an error. It is read, never mapped, as it might shrink.
 * These are its bytes as they are stored; formats/files/source.h gives its text.
 */
#ifndef SPILL_FORMATS_FILES_INPUT_H
#define SPILL_FORMATS_FILES_INPUT_H

#include "base/buffer.h"
#include "base/hash.h"
#include "formats/files/codec.h"
#include "formats/files/spool.h"
#include "formats/remote/download.h"

typedef struct sp_input {
    const char *path; /* borrowed; "-" is standard input */
    uint64_t bytes;   /* 0 for a stream, until it is drained */
    dev_t device;
    ino_t inode;
    struct timespec modified;
    struct timespec changed;
    nlink_t links;
    uint64_t tail_checksum; /* tells a file that has grown from one that was rewritten */
    bool is_stream;         /* it can be read once only, so it has no identity */
    sp_object *object;      /* of a URL, whose name is then the path */
    sp_spool *spool;        /* of a stream, once it has been opened */

    /* Set by sp_decoder_choose. */
    bool is_decoded; /* its text is not its bytes */
    const sp_codec *codec;
    size_t codec_bytes;
    const char *encoding;
    struct sp_passes *passes;
} sp_input;

/* The files that a source or a callback reads. Once settled they are not examined again, so that
 * every dataset that shares them sees the same bytes. */
typedef struct sp_inputs {
    bool examined; /* by their owner, already */
    bool settled;
    size_t count;
    sp_input each[];
} sp_inputs;

/* Copies the paths. All is allocated in arena. */
SP_MUST_USE sp_inputs *sp_inputs_make(sp_env *env, sp_arena *arena, const char *const *paths,
                                      size_t count);

/* Learns its size and identity. It takes nothing from a stream, and any thread may do it. */
SP_MUST_USE bool sp_input_examine(sp_env *env, sp_input *input);

/* Examines them unless they are examined or settled, and adds their identities to
 * digest. Sets *doubt, unless it is set, to why a later run cannot rely on those. A change within
 * the clock's tick would not show, so with may_wait this lets the tick pass. */
SP_MUST_USE bool sp_inputs_identify(sp_env *env, sp_inputs *inputs, bool may_wait,
                                    sp_digest *digest, const char **doubt);

/* What messages call it. */
const char *sp_input_name(const sp_input *input);

/* See sp_objects_ready. Until then, a URL that has no ranges reads as empty. */
SP_MUST_USE bool sp_inputs_ready(sp_env *env, sp_inputs *inputs, sp_scratch *scratch,
                                 sp_copying copying);

/* Starts to keep what is read of a stream. Until then it reads as empty. */
SP_MUST_USE bool sp_input_open_stream(sp_env *env, sp_input *input, sp_scratch *scratch);
void sp_input_release(sp_env *env, sp_input *input);

/* Fails unless the path still leads to the very file that was examined, untouched. */
SP_MUST_USE bool sp_input_recheck(sp_env *env, const sp_input *input);

/* One thread's reading of one input after another. Starts as all zeroes. */
typedef struct sp_input_reader {
    const sp_input *input;
    sp_file file;
    sp_download download;
} sp_input_reader;

/* Reads a range that is within the input. */
SP_MUST_USE bool sp_input_read(sp_env *env, sp_input_reader *reader, const sp_input *input,
                               void *data, size_t bytes, uint64_t offset);

/* Gives what is at hand, which is nothing only at the end. */
SP_MUST_USE bool sp_input_read_some(sp_env *env, sp_input_reader *reader, const sp_input *input,
                                    void *data, size_t bytes, uint64_t offset, size_t *got);

/* Fails if what has been read may not be what was examined. */
SP_MUST_USE bool sp_input_verify(sp_env *env, const sp_input_reader *reader);
void sp_input_reader_close(sp_input_reader *reader);

#endif
