/* Prints the twenty most frequent words of a file. */
#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>

#include <spill.h>

static void split_words(spill_call *call, const spill_row *in)
{
    spill_str line = spill_get_bytes(in, 0);
    size_t start = 0;

    for (size_t i = 0; i <= line.len; i++) {
        if (i < line.len && !isspace((unsigned char)line.ptr[i]))
            continue;
        if (i > start)
            SPILL_EMIT(call, spill_bytes(line.ptr + start, i - start), spill_i64(1));
        start = i + 1;
    }
}

int main(int argc, char **argv)
{
    if (argc != 2) {
        fputs("usage: wordcount FILE\n", stderr);
        return 2;
    }
    spill_ctx *ctx = spill_open(&(spill_options){.memory_bytes = 256 * SPILL_MIB});

    spill_ds *lines = spill_text_file(ctx, argv[1]);
    spill_ds *words = spill_flat_map(lines, split_words, "(String, Long)", NULL);
    spill_ds *counts = spill_reduce_by_key(words, SPILL_SUM);

    spill_cursor *top = spill_scan(spill_top(counts, 1, 20) /* by field 1 */);
    for (const spill_row *row; (row = spill_next(top)) != NULL;) {
        spill_str word = spill_get_bytes(row, 0);
        printf("%" PRId64 "\t%.*s\n", spill_get_i64(row, 1), (int)word.len, word.ptr);
    }

    spill_error err;
    if (spill_close(ctx, &err) != SPILL_OK) {
        fprintf(stderr, "wordcount: %s\n", err.message);
        return 1;
    }
    return 0;
}
