#include "shuffle/hash/key_encoder.h"

#include "base/hash.h"
#include "shuffle/hash/sketch.h"

struct sp_key_encoder {
    sp_key_layout keying;
    sp_packer keys;
    sp_packer values;
    sp_buffer hashes;
    bool sketches;
    sp_buffer tokens; /* a view of each, and then they */
};

static bool refuse_list(sp_packer *packer, const sp_type *item, sp_stored_list *list)
{
    return sp_fail(packer->env, SPILL_ERR_DATA,
                   "a List[%s] of %llu items is too large to be part of a key; allow more memory",
                   item->text, (unsigned long long)list->items.rows);
}

sp_key_encoder *sp_key_encoder_open(sp_env *env, sp_key_layout keying)
{
    sp_key_encoder *keyer = sp_alloc(env, sizeof *keyer);
    if (keyer != NULL)
        *keyer = (sp_key_encoder){.keying = keying,
                                  .keys = {.env = env, .on_stored_list = refuse_list},
                                  .values = {.env = env}};
    return keyer;
}

void sp_key_encoder_trim(sp_key_encoder *keyer)
{
    sp_packer_free(&keyer->keys);
    sp_packer_free(&keyer->values);
    sp_buffer_free(keyer->keys.env, &keyer->hashes);
    sp_buffer_free(keyer->keys.env, &keyer->tokens);
}

void sp_key_encoder_free(sp_key_encoder *keyer)
{
    if (keyer != NULL) {
        sp_key_encoder_trim(keyer);
        sp_free(keyer->keys.env, keyer);
    }
}

void sp_key_encoder_sketch(sp_key_encoder *keyer)
{
    keyer->sketches = true;
    keyer->values.on_stored_list = refuse_list;
}

static bool sketch_values(sp_key_encoder *keyer, sp_records *records)
{
    sp_env *env = keyer->keys.env;
    size_t count = records->count;
    if (!sp_buffer_reserve(env, &keyer->tokens, count * (sizeof(spill_str) + sizeof(uint32_t))))
        return false;
    spill_str *views = keyer->tokens.data;
    uint32_t *tokens = (uint32_t *)(views + count);
    uint64_t *hashes = keyer->hashes.data;
    if (records->values != NULL)
        sp_hash_keys(env, records->values, count, 0, hashes);
    for (size_t i = 0; i < count; i++) {
        tokens[i] = sp_sketch_token(records->values != NULL ? hashes[i] : 0);
        views[i] = (spill_str){(const char *)&tokens[i], sizeof *tokens};
    }
    records->values = views;
    return true;
}

bool sp_key_encoder_split(sp_key_encoder *keyer, const sp_batch *batch, sp_records *records)
{
    sp_env *env = keyer->keys.env;
    sp_batch keys = {keyer->keying.key, batch->rows, .columns = batch->columns};
    sp_batch values = {keyer->keying.value, batch->rows,
                       .columns = batch->columns + keys.type->width};
    if (!sp_buffer_reserve(env, &keyer->hashes, batch->rows * sizeof(uint64_t)))
        return false;

    *records = (sp_records){batch->rows, sp_pack(&keyer->keys, &keys), NULL, keyer->hashes.data};
    if (records->keys == NULL ||
        (values.type->width > 0 && (records->values = sp_pack(&keyer->values, &values)) == NULL) ||
        (keyer->sketches && !sketch_values(keyer, records)))
        return false;
    sp_hash_keys(env, records->keys, batch->rows, 0, keyer->hashes.data);
    return true;
}
