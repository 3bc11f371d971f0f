/* formats/files/input.h: one of the user's input files: its identity, and reads at any offset.
 *
 * To examine an input is to record its size and identity. From then on the input is the bytes that
 * the file had at that moment: what is appended later is ignored, and any other change is an error.
 * It is read and never mapped, since a mapped file that shrinks would crash the process.
 *
 * These functions give the bytes as they are stored. formats/files/text_reader.h gives the text.
 */
#ifndef SPILL_FORMATS_FILES_INPUT_H
#define SPILL_FORMATS_FILES_INPUT_H

#include "base/buffer.h"
#include "base/hash.h"
#include "formats/files/codec.h"
#include "formats/files/spool.h"
#include "formats/remote/download.h"
#include "formats/remote/prefetch.h"

/* A file in an archive (formats/files/archive.h). */
typedef struct sp_member {
    const char *name; /* its path within the archive */
    const char *path; /* the archive's name, a slash, and that */
    size_t number;    /* how many members come before it there */
    /* One of these holds its bytes, unless it is a link or a device. */
    const struct sp_input *archive;
    const sp_file *unpacked;
    uint64_t offset;
    uint64_t bytes;
    const sp_digest *identity; /* the archive's */
    const char *doubt;         /* NULL, or why a later run cannot rely on that */
} sp_member;

typedef struct sp_input {
    const char *path; /* borrowed; "-" is standard input */
    size_t argument;  /* the index of the user's path that led to it */
    uint64_t bytes;   /* 0 for a stream, until it is drained */
    dev_t device;
    ino_t inode;
    struct timespec modified;
    struct timespec changed;
    nlink_t links;
    uint64_t tail_checksum;  /* tells a file that has grown from one that was rewritten */
    bool is_stream;          /* it can be read once only, so it has no identity */
    bool is_synced;          /* by sp_inputs_sync */
    sp_object *object;       /* NULL unless it is a URL; path is then the object's name */
    const sp_member *member; /* NULL unless it is in an archive */
    sp_spool *spool;         /* NULL unless it is a stream that has been opened */

    /* Set by sp_inputs_identify. */
    sp_digest identity;
    const char *doubt; /* NULL, or why a later run cannot rely on that */

    /* Set by sp_decoder_choose. */
    bool is_decoded; /* it must be decompressed, or converted to UTF-8 */
    bool is_binary;
    bool is_guessed; /* the codec is only a guess, and the decoder finds out for itself */
    const sp_codec *codec;
    size_t codec_bytes;
    const char *encoding;
    const char *root; /* NULL, or the array that stands for the text (formats/files/json_root.h) */
    struct sp_passes *passes;
} sp_input;

/* The files that a source or a callback reads. */
typedef struct sp_inputs {
    bool examined; /* their owner has already examined them */
    /* They are in use and are never examined again, so all datasets that share them see the same
     * bytes. */
    bool settled;
    bool syncs_later; /* their owner syncs those that it is about to read */
    size_t count;
    sp_input each[];
} sp_inputs;

/* Makes inputs that are not yet examined. They and copies of the paths are allocated in arena. */
SP_MUST_USE sp_inputs *sp_inputs_make(sp_env *env, sp_arena *arena, const char *const *paths,
                                      size_t count);

/* Records the input's size and identity. It consumes nothing from a stream. Any thread may call it.
 */
SP_MUST_USE bool sp_input_examine(sp_env *env, sp_input *input);

/* Adds the inputs' identities to a fingerprint, and first examines them unless they are examined or
 * settled. If a resumed job could not rely on an identity, and *doubt is NULL, sets *doubt to the
 * reason.
 *
 * A file that changes twice within one tick of the clock keeps its timestamp. Set is_kept if the
 * fingerprint may outlive the run. This then waits for the tick to pass if a file has only just
 * changed, and syncs the files. A file in RAM cannot be synced, so its content is hashed.
 */
SP_MUST_USE bool sp_inputs_identify(sp_env *env, sp_inputs *inputs, bool is_kept, sp_digest *digest,
                                    const char **doubt);

/* A write through a shared mapping changes a file's times only if it is the first to that page
 * since the page was last saved. So the times vouch only for what is read after this call. */
SP_MUST_USE bool sp_inputs_sync(sp_env *env, sp_inputs *inputs);

/* Whether it is a file with a path of its own. */
bool sp_input_is_local_file(const sp_input *input);

/* What messages call it. */
const char *sp_input_name(const sp_input *input);

/* Prepares the inputs that are URLs with sp_objects_ready, and updates their sizes. Until then, one
 * that cannot be read by range reads as empty. */
SP_MUST_USE bool sp_inputs_ready(sp_env *env, sp_inputs *inputs, sp_scratch *scratch,
                                 sp_copying copying);

/* Has the first `bytes` of the inputs that are URLs fetched ahead of their readers, until
 * sp_inputs_end_prefetch. It passes over those that are larger than input_bytes_max. */
SP_MUST_USE bool sp_inputs_prefetch(sp_env *env, const sp_inputs *inputs, uint64_t bytes,
                                    uint64_t input_bytes_max);
void sp_inputs_end_prefetch(sp_env *env, const sp_inputs *inputs);

/* Opens a spool for an input that is a stream. Until then it reads as empty. */
SP_MUST_USE bool sp_input_open_stream(sp_env *env, sp_input *input, sp_scratch *scratch);
void sp_input_release(sp_env *env, sp_input *input);

/* Fails unless the path still leads to the very file that was examined, untouched. */
SP_MUST_USE bool sp_input_recheck(sp_env *env, const sp_input *input);

/* The state of one thread's reads, which may be of several inputs. Starts as all zeroes. */
typedef struct sp_input_reader {
    const sp_input *input;
    sp_file file;
    sp_download download;
} sp_input_reader;

/* Like sp_input_examine, but if the input is a file, leaves it open in the reader. That must start
 * as all zeroes, and be closed even after a failure. */
SP_MUST_USE bool sp_input_examine_open(sp_env *env, sp_input_reader *reader, sp_input *input);

/* Opens reader->file on an input that is a file. Reading does so by itself. */
SP_MUST_USE bool sp_input_open(sp_env *env, sp_input_reader *reader, const sp_input *input);

/* Reads a range that is within the input. */
SP_MUST_USE bool sp_input_read(sp_env *env, sp_input_reader *reader, const sp_input *input,
                               void *data, size_t bytes, uint64_t offset);

/* Reads up to `bytes` from offset. It may give fewer, but *got is 0 only at the input's end. */
SP_MUST_USE bool sp_input_read_some(sp_env *env, sp_input_reader *reader, const sp_input *input,
                                    void *data, size_t bytes, uint64_t offset, size_t *got);

/* Fails if the open file has changed since it was examined, other than by growing. */
SP_MUST_USE bool sp_input_verify(sp_env *env, const sp_input_reader *reader);
void sp_input_reader_close(sp_input_reader *reader);

#endif
