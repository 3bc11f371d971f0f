#include "shuffle/join/key_filter.h"

#include <assert.h>

/* A key sets four bits of one word. At 10 bits for each key, some 2% of other keys are false
 * positives; at 3 bits, a third are. */
enum { BITS_WANTED = 10, BITS_MIN = 3 };

struct sp_key_filter {
    sp_partitioning partitioning;
    void *memory;    /* of all the tables, which are too small to get huge pages each by itself */
    uint64_t *words; /* NULL if exact */
    size_t words_per_run;
    sp_table tables[];
};

static const sp_table *blank_table(bool joins)
{
    static const sp_table keys_only = {.first_state = sp_empty};
    return joins ? &sp_join_table_blank : &keys_only;
}

sp_key_filter_kind sp_key_filter_choose(const sp_runs *keys, bool joins, size_t *bytes)
{
    size_t runs = sp_run_count(keys->partitioning);
    size_t exact_bytes = 0;
    for (size_t run = 0; run < runs; run++)
        exact_bytes += sizeof(sp_table) +
                       sp_table_bytes_for(blank_table(joins), sp_runs_size(keys, run, run + 1));
    if (exact_bytes <= *bytes) {
        *bytes = exact_bytes;
        return SP_KEY_FILTER_EXACT;
    }
    uint64_t rows = sp_runs_size(keys, 0, runs).rows;
    *bytes = sp_min(*bytes, sp_round_up(rows * BITS_WANTED / 8 + 1, runs * sizeof(uint64_t)));
    return *bytes >= sp_max(rows * BITS_MIN / 8, runs * sizeof(uint64_t)) ? SP_KEY_FILTER_BLOOM
                                                                          : SP_KEY_FILTER_NONE;
}

sp_key_filter *sp_key_filter_open(sp_env *env, const sp_runs *keys, bool joins,
                                  sp_key_filter_kind kind, size_t bytes)
{
    assert(kind != SP_KEY_FILTER_NONE);
    size_t runs = sp_run_count(keys->partitioning);
    size_t tables = kind == SP_KEY_FILTER_EXACT ? runs : 0;
    sp_key_filter *filter = sp_alloc(env, sizeof *filter + tables * sizeof(sp_table));
    if (filter == NULL ||
        (filter->memory = sp_alloc(env, bytes - tables * sizeof(sp_table))) == NULL) {
        sp_free(env, filter);
        return NULL;
    }
    filter->partitioning = keys->partitioning;
    if (kind == SP_KEY_FILTER_BLOOM) {
        filter->words = filter->memory;
        filter->words_per_run = bytes / sizeof(uint64_t) / runs;
    }
    char *next = filter->memory;
    for (size_t run = 0; run < tables; run++) {
        filter->tables[run] = *blank_table(joins);
        filter->tables[run].entries = next;
        next += sp_table_bytes_for(blank_table(joins), sp_runs_size(keys, run, run + 1));
    }
    return filter;
}

void sp_key_filter_free(sp_env *env, sp_key_filter *filter)
{
    if (filter != NULL)
        sp_free(env, filter->memory);
    sp_free(env, filter);
}

SP_INLINE uint64_t *word_of(const sp_key_filter *filter, uint64_t hash)
{
    size_t each = filter->words_per_run;
    return &filter->words[sp_run_of_hash(filter->partitioning, hash) * each +
                          ((uint32_t)hash * each >> 32)];
}

/* A key's four bits. They come from the parts of the hash that least affect the choice of word: the
 * low bits of each half. */
SP_INLINE uint64_t bits_of(uint64_t hash)
{
    return 1ULL << (hash & 63) | 1ULL << (hash >> 6 & 63) | 1ULL << (hash >> 32 & 63) |
           1ULL << (hash >> 38 & 63);
}

bool sp_key_filter_load(sp_key_filter *filter, const sp_runs *keys, size_t run,
                        sp_record_reader *reader)
{
    sp_table *table = filter->words == NULL ? &filter->tables[run] : NULL;
    if (table != NULL)
        sp_table_place(table, sp_runs_size(keys, run, run + 1), table->entries);
    sp_runs_start(keys, run, reader);
    for (sp_records records; sp_runs_next(reader, 0, &records);) {
        void *unused[SP_BATCH_ROWS];
        if (table != NULL && table->holds_values)
            sp_join_table_add(table, &records);
        else if (table != NULL)
            sp_table_add(table, &records, unused);
        for (size_t i = 0; table == NULL && i < records.count; i++)
            *word_of(filter, records.hashes[i]) |= bits_of(records.hashes[i]);
        sp_count(reader->env, SP_ROWS_IN, records.count);
    }
    return sp_ok(reader->env);
}

void sp_key_filter_find(const sp_key_filter *filter, const sp_records *records, void **states)
{
    const sp_table *tables[SP_BATCH_ROWS];
    tables[0] = filter->tables;
    for (size_t i = 0; i < records->count; i++)
        tables[i] = &filter->tables[sp_run_of_hash(filter->partitioning, records->hashes[i])];
    sp_tables_find(tables, records, states);
}

size_t sp_key_filter_test(const sp_key_filter *filter, const sp_records *records, uint16_t *absent,
                          uint16_t *present)
{
    void *places[SP_BATCH_ROWS]; /* the keys' states, or their words in the Bloom filter */
    const uint64_t *hashes = records->hashes;
    size_t rows = records->count;
    bool exact = filter->words == NULL;
    if (exact)
        sp_key_filter_find(filter, records, places);
    for (size_t i = 0; !exact && i < rows; i++)
        __builtin_prefetch(places[i] = word_of(filter, hashes[i]));
    size_t count = 0;
    for (size_t i = 0; i < rows; i++) {
        absent[count] = present[i - count] = (uint16_t)i;
        count += exact ? places[i] == NULL : (~sp_load64(places[i]) & bits_of(hashes[i])) != 0;
    }
    return count;
}

const sp_table *sp_key_filter_tables(const sp_key_filter *filter)
{
    assert(filter->words == NULL);
    return filter->tables;
}
