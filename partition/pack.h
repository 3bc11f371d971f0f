/* partition/pack.h: rows as byte strings, and back.
 *
 * Shuffles and stores handle only packed rows, so their code need not know about types. Equal rows
 * without stored lists pack to equal bytes. A row that is one String or one Long is its own packed
 * form, and costs no copy. Otherwise the fields follow one another:
 *
 *     Long, Double   8 bytes
 *     Boolean        1 byte
 *     String         length, bytes
 *     List, Option   length, then the items' fields: each field for all the items in turn
 *     stored list    the length 2^32 - 1, then an sp_stored_list; a NULL store is "this one"
 *     long key list  the length 2^32 - 2, then sp_digest_as_list: see partition/key_packer.h
 *
 * A length is one byte below 255, and otherwise 255 and a u32.
 */
#ifndef SPILL_PARTITION_PACK_H
#define SPILL_PARTITION_PACK_H

#include "base/hash.h"
#include "partition/builder.h"

/* Holds the buffers for packing. Starts as all zeroes, except for env and the optional hook. */
typedef struct sp_packer {
    sp_env *env;
    /* Called before a stored list is packed. It may change list, or fail by returning false. */
    bool (*on_stored_list)(struct sp_packer *packer, const sp_type *item, sp_stored_list *list);
    bool holds_digests; /* the stored lists to be packed all come from sp_digest_as_list */
    sp_buffer views;
    sp_buffer bytes;
} sp_packer;

/* A stand-in for the list that partition/dictionary.h has under this digest. It can only be packed.
 */
static inline sp_stored_list sp_digest_as_list(sp_digest digest)
{
    return (sp_stored_list){.items = {.rows = digest.low, .bytes = digest.high}};
}

/* Packs the batch, and returns one padded string for each row, or NULL on error. The strings are
 * valid until the batch changes or the packer is used again. */
SP_MUST_USE const spill_str *sp_pack(sp_packer *packer, const sp_batch *batch);
void sp_packer_free(sp_packer *packer);

/* Replaces the builder's content by count rows, at most SP_BATCH_ROWS, whose first key_width fields
 * were packed as keys and the rest as values. Strings point into the packed bytes. home is the
 * store that the bytes were read from, which holds any stored list that was packed with a NULL
 * store. */
SP_MUST_USE bool sp_unpack(sp_builder *builder, size_t key_width, const spill_str *keys,
                           const spill_str *values, size_t count, sp_store *home);

/* Unpacks only the fields from first_field up to end_field, for count rows. The builder must be
 * empty and have room for them; the caller sets batch.rows. */
SP_MUST_USE bool sp_unpack_fields(sp_builder *builder, size_t first_field, size_t end_field,
                                  const spill_str *packed, size_t count, sp_store *home);

/* Rows of only Longs and Doubles have one size, so they can lie at even steps and need no views. */
bool sp_is_all_numbers(const sp_type *type);
void sp_pack_numbers(const sp_batch *batch, size_t first, size_t count, char *to,
                     size_t stride_bytes);
SP_MUST_USE bool sp_unpack_numbers(sp_builder *builder, const char *from, size_t count,
                                   size_t stride_bytes);

#endif
