/* The allocator, in budgets with and without a region, and until long after that is used up. */
#include "base/memory.h"
#include "tests/support/support.h"

enum { SLOTS = 16, STEPS = 600 };

typedef struct slot {
    char *data;
    size_t bytes;
    char filling;
} slot;

static void assert_filled(const char *data, size_t bytes, char filling)
{
    assert_true(bytes == 0 || (*data == filling && memcmp(data, data + 1, bytes - 1) == 0));
}

static void change(sp_env *env, slot *it, uint64_t *seed)
{
    assert_filled(it->data, it->bytes, it->filling);
    size_t bytes = random_below(seed, (size_t)3 << random_below(seed, 21));
    if (random_below(seed, 2) == 0) {
        sp_free(env, it->data);
        assert_non_null(it->data = sp_alloc(env, bytes));
        assert_filled(it->data, bytes, 0);
    } else {
        assert_non_null(it->data = sp_grow(env, it->data, bytes));
        assert_filled(it->data, sp_min(bytes, it->bytes), it->filling);
    }
    assert_int_equal((uintptr_t)it->data % _Alignof(max_align_t), 0);
    it->bytes = bytes;
    it->filling = (char)(1 + random_below(seed, 127));
    memset(it->data, it->filling, bytes + SP_PAD);
}

static void allocations_start_as_zeroes_and_keep_their_content(void **state)
{
    (void)state;
    for (size_t mib = 48; mib <= 768; mib *= 4) {
        spill_ctx *ctx = open_with((spill_options){.memory_bytes = mib << 20}, (sp_tuning){0});
        size_t before = ctx->shared.used_bytes;
        slot slots[SLOTS] = {0};
        uint64_t seed = mib;
        for (size_t i = 0; i < STEPS; i++)
            change(&ctx->env, &slots[random_below(&seed, SLOTS)], &seed);
        for (size_t i = 0; i < SLOTS; i++)
            sp_free(&ctx->env, slots[i].data);
        assert_int_equal(ctx->shared.used_bytes, before);
        close_ok(ctx);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(allocations_start_as_zeroes_and_keep_their_content),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
