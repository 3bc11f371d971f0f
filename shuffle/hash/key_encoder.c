#include "shuffle/hash/key_encoder.h"

#include "base/hash.h"
#include "partition/key_packer.h"
#include "shuffle/hash/sketch.h"

struct sp_key_encoder {
    sp_key_layout layout;
    sp_key_packer keys;
    sp_key_packer values; /* packs them as keys only to sketch them */
    sp_buffer hashes;
    bool sketches;
    sp_buffer tokens; /* a spill_str for each sketch token, and then the tokens */
};

sp_key_encoder *sp_key_encoder_open(sp_env *env, sp_key_layout layout)
{
    sp_key_encoder *encoder = sp_alloc(env, sizeof *encoder);
    if (encoder != NULL)
        *encoder = (sp_key_encoder){.layout = layout,
                                    .keys = {{.env = env}, .unpackable = true},
                                    .values = {.packer = {.env = env}}};
    return encoder;
}

void sp_key_encoder_trim(sp_key_encoder *encoder)
{
    sp_key_packer_free(&encoder->keys);
    sp_key_packer_free(&encoder->values);
    sp_buffer_free(encoder->keys.packer.env, &encoder->hashes);
    sp_buffer_free(encoder->keys.packer.env, &encoder->tokens);
}

void sp_key_encoder_free(sp_key_encoder *encoder)
{
    if (encoder != NULL) {
        sp_key_encoder_trim(encoder);
        sp_free(encoder->keys.packer.env, encoder);
    }
}

void sp_key_encoder_sketch(sp_key_encoder *encoder)
{
    encoder->sketches = true;
}

static bool sketch_values(sp_key_encoder *encoder, sp_records *records)
{
    sp_env *env = encoder->keys.packer.env;
    size_t count = records->count;
    if (!sp_buffer_reserve(env, &encoder->tokens, count * (sizeof(spill_str) + sizeof(uint32_t))))
        return false;
    spill_str *views = encoder->tokens.data;
    uint32_t *tokens = (uint32_t *)(views + count);
    uint64_t *hashes = encoder->hashes.data;
    if (records->values != NULL)
        sp_hash_keys(env, records->values, count, 0, hashes);
    for (size_t i = 0; i < count; i++) {
        tokens[i] = sp_sketch_token(records->values != NULL ? hashes[i] : 0);
        views[i] = (spill_str){(const char *)&tokens[i], sizeof *tokens};
    }
    records->values = views;
    return true;
}

bool sp_key_encode(sp_key_encoder *encoder, const sp_batch *batch, sp_records *records)
{
    sp_env *env = encoder->keys.packer.env;
    sp_batch keys = {encoder->layout.key, batch->rows, .columns = batch->columns};
    sp_batch values = {encoder->layout.value, batch->rows,
                       .columns = batch->columns + keys.type->width};
    if (!sp_buffer_reserve(env, &encoder->hashes, batch->rows * sizeof(uint64_t)))
        return false;

    *records =
        (sp_records){batch->rows, sp_pack_keys(&encoder->keys, &keys), NULL, encoder->hashes.data};
    if (records->keys == NULL ||
        (values.type->width > 0 &&
         (records->values = encoder->sketches
                                ? sp_pack_keys(&encoder->values, &values)
                                : sp_pack(&encoder->values.packer, &values)) == NULL) ||
        (encoder->sketches && !sketch_values(encoder, records)))
        return false;
    sp_hash_keys(env, records->keys, batch->rows, 0, encoder->hashes.data);
    return true;
}
