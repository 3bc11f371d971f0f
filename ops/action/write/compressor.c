#include "ops/action/write/compressor.h"

#include <assert.h>

#include "engine/graph/budget.h"

enum { MEMBER_BYTES_MIN = 32 << 10, MEMBER_BYTES_MAX = 1 << 20 };

void sp_compressor_init(sp_compressor *compressor, const sp_codec *codec)
{
    *compressor = (sp_compressor){.codec = codec};
    sem_init(&compressor->encoders, 0, 0);
}

void sp_compressor_destroy(sp_compressor *compressor)
{
    sem_destroy(&compressor->encoders);
}

size_t sp_compressor_plan(sp_compressor *compressor, spill_ctx *ctx)
{
    if (compressor->codec == NULL)
        return 0;
    size_t work_bytes = sp_work_bytes(ctx);
    compressor->member_bytes =
        sp_clamp(work_bytes / ctx->workers / 32, MEMBER_BYTES_MIN, MEMBER_BYTES_MAX);
    size_t each = compressor->codec->encoder_bytes +
                  compressor->codec->encoder_factor * compressor->member_bytes;
    size_t encoders = sp_clamp(work_bytes / 2 / (each + 1), 1, ctx->workers);
    for (size_t i = 0; i < encoders; i++)
        sem_post(&compressor->encoders);
    return encoders * each;
}

size_t sp_compressor_encode(sp_env *env, sp_compressor *compressor, spill_str text, char *member)
{
    assert(compressor->member_bytes > 0);
    /* The wait fails only if a signal interrupts it. */
    while (sem_wait(&compressor->encoders) != 0) {
    }
    size_t bytes = sp_codec_encode(env, compressor->codec, text, member);
    sem_post(&compressor->encoders);
    return bytes;
}
