/* Writing chunks to each kind of store and reading them back, whole or damaged. */
#include <unistd.h>

#include "storage/queue.h"
#include "storage/reader.h"
#include "storage/writer.h"
#include "tests/support/support.h"

enum { CHUNK_BYTES_MAX = 100000 };

/* Compressible, and different for each number. */
static spill_str chunk_for(size_t number, size_t bytes_max)
{
    static char chunk[CHUNK_BYTES_MAX];
    uint64_t seed = number;
    random_below(&seed, 1);
    size_t bytes = 1 + random_below(&seed, bytes_max);
    for (size_t i = 0; i < bytes; i++)
        chunk[i] = (char)(number + i / 50);
    return (spill_str){chunk, bytes};
}

static sp_sequence write_chunks(sp_env *env, sp_store *store, size_t count, size_t bytes_max)
{
    sp_writer *writer = sp_writer_open(env, store);
    sp_sequence_builder draft = {0};
    for (size_t i = 0; i < count; i++) {
        spill_str chunk = chunk_for(i, bytes_max);
        assert_true(sp_writer_add(writer, &draft, chunk.ptr, chunk.len, 0));
    }
    sp_sequence sequence;
    assert_true(sp_writer_finish(writer, &draft, &sequence) && sp_writer_flush(writer));
    sp_writer_free(writer);
    return sequence;
}

/* How many chunks come back. Each must be the right one. */
static size_t read_chunks(sp_env *env, sp_store *store, sp_sequence sequence, size_t bytes_max)
{
    sp_reader *reader = sp_reader_open(env);
    sp_reader_start(reader, store, &sequence, 1);
    size_t count = 0;
    for (spill_str chunk; sp_reader_next(reader, &chunk); count++) {
        spill_str expected = chunk_for(count, bytes_max);
        assert_int_equal(chunk.len, expected.len);
        assert_true(memcmp(chunk.ptr, expected.ptr, chunk.len) == 0);
    }
    sp_reader_free(reader);
    return count;
}

static void chunks_come_back_from_every_kind_of_store(void **state)
{
    (void)state;
    for (unsigned variant = 0; variant < 16; variant++) {
        enum { MEMORY, CACHED, DIRECT, DURABLE } place = variant / 4;
        spill_ctx *ctx =
            open_with((spill_options){.lz4 = variant & 1 ? SPILL_LZ4_ALWAYS : SPILL_LZ4_NEVER,
                                      .no_io_uring = (variant & 2) != 0,
                                      .direct_io = place == DIRECT},
                      (sp_tuning){.always_spill = place != MEMORY});
        sp_env *env = &ctx->env;
        assert_true(sp_folder_make(env, "store", 0700));
        sp_store *store = place == DURABLE ? sp_store_durable(env, "store")
                                           : sp_store_temporary(env, ctx->scratch);
        /* More than one extent, in chunks of many blocks; and three levels of index. */
        assert_int_equal(read_chunks(env, store, write_chunks(env, store, 200, CHUNK_BYTES_MAX),
                                     CHUNK_BYTES_MAX),
                         200);
        assert_int_equal(read_chunks(env, store, write_chunks(env, store, 17000, 9), 9), 17000);
        assert_int_equal(read_chunks(env, store, write_chunks(env, store, 0, 9), 9), 0);
        sp_store_release(env, store);
        close_ok(ctx);
        remove_tree("store");
        assert_int_equal(count_entries("."), 0);
    }
}

static uint64_t bytes_on_disk(spill_lz4 lz4)
{
    spill_ctx *ctx = open_with((spill_options){.lz4 = lz4}, (sp_tuning){.always_spill = true});
    sp_store *store = sp_store_temporary(&ctx->env, ctx->scratch);
    write_chunks(&ctx->env, store, 50, 10000);
    sp_store_release(&ctx->env, store);
    uint64_t bytes = ctx->env.counters[SP_BYTES_SPILLED];
    close_ok(ctx);
    return bytes;
}

static void lz4_can_be_forced_on_or_off(void **state)
{
    (void)state;
    assert_true(bytes_on_disk(SPILL_LZ4_ALWAYS) * 4 < bytes_on_disk(SPILL_LZ4_NEVER));
}

static void every_flipped_bit_and_every_cut_is_noticed(void **state)
{
    (void)state;
    spill_ctx *ctx = open_with((spill_options){.lz4 = SPILL_LZ4_ALWAYS}, (sp_tuning){0});
    sp_env *env = &ctx->env;
    sp_store *store = sp_store_durable(env, ".");
    sp_sequence sequence = write_chunks(env, store, 4, 400);
    int fd = open("00001.segment", O_RDWR);
    off_t size = lseek(fd, 0, SEEK_END);
    assert_true(size > 100);

    for (off_t bit = 0; bit < 8 * size; bit++) {
        unsigned char byte;
        assert_int_equal(pread(fd, &byte, 1, bit / 8), 1);
        assert_int_equal(pwrite(fd, &(char){(char)(byte ^ 1 << bit % 8)}, 1, bit / 8), 1);
        assert_in_range(read_chunks(env, store, sequence, 400), 0, 3);
        assert_failed(ctx, SPILL_ERR_DAMAGED, "00001.segment");
        assert_int_equal(pwrite(fd, &byte, 1, bit / 8), 1);
    }
    assert_int_equal(read_chunks(env, store, sequence, 400), 4);
    while (size-- > 0) {
        assert_int_equal(ftruncate(fd, size), 0);
        read_chunks(env, store, sequence, 400);
        assert_failed(ctx, SPILL_ERR_DAMAGED, "00001.segment");
    }
    close(fd);
    sp_store_release(env, store);
    close_ok(ctx);
}

static void freed_scratch_space_goes_back_to_the_disk(void **state)
{
    (void)state;
    spill_ctx *ctx = open_with((spill_options){.threads = 1, .lz4 = SPILL_LZ4_NEVER},
                               (sp_tuning){.always_spill = true});
    struct stat status;
    for (int round = 0; round < 3; round++) {
        sp_store *store = sp_store_temporary(&ctx->env, ctx->scratch);
        sp_sequence sequence = write_chunks(&ctx->env, store, 100, CHUNK_BYTES_MAX);
        sp_store_release(&ctx->env, store);
        assert_true(
            sp_file_stat(&ctx->env, sp_scratch_file(ctx->scratch, sequence.root.file), &status));
        assert_in_range(status.st_size, 1, SP_EXTENT_BYTES);
        assert_in_range(status.st_blocks, 0, 64);
    }
    close_ok(ctx);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(chunks_come_back_from_every_kind_of_store),
        TEST(lz4_can_be_forced_on_or_off),
        TEST(every_flipped_bit_and_every_cut_is_noticed),
        TEST(freed_scratch_space_goes_back_to_the_disk),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
