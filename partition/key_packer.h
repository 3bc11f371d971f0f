/* partition/key_packer.h: packs rows so that equal ones give equal bytes, however their lists
 * are held. Keys are hashed and compared in this form.
 *
 * A list whose cells and strings take up to 16 KiB is packed item by item, even if it is stored. A
 * longer one is packed as a 128-bit digest of its content, even if it is inline. The limit is
 * fixed, so a key's hash and partition are the same with any budget.
 */
#ifndef SPILL_PARTITION_KEY_PACKER_H
#define SPILL_PARTITION_KEY_PACKER_H

#include "partition/pack.h"

/* Starts as all zeroes, except for packer.env and unpackable. */
typedef struct sp_key_packer {
    sp_packer packer; /* first, so that its hook can cast it */
    /* If set, each long list is copied once to partition/dictionary.h, where sp_unpack finds it. */
    bool unpackable;
    bool met_stored_list;
} sp_key_packer;

/* As sp_pack. */
SP_MUST_USE const spill_str *sp_pack_keys(sp_key_packer *self, const sp_batch *batch);
/* Frees its buffers. It can still be used. */
void sp_key_packer_free(sp_key_packer *packer);

#endif
