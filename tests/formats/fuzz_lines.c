/* A libFuzzer target for the line reader and its decoders; fuzz_script.c says how to build it.
 * Give it small compressed files to start from.
 *
 * The last byte chooses the piece size and the encoding. Whatever the rest is, its lines must be
 * those of its whole text.
 */
#include <assert.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "engine/graph/context.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes);

static void compare(spill_cursor *lines, spill_str text)
{
    size_t at = text.len >= 3 && memcmp(text.ptr, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
    while (at < text.len) {
        size_t start = at;
        while (at < text.len && text.ptr[at] != '\n' && text.ptr[at] != '\r')
            at++;
        const spill_row *row = spill_next(lines);
        assert(row != NULL);
        spill_str line = spill_get_bytes(row, 0);
        assert(line.len == at - start && memcmp(line.ptr, text.ptr + start, line.len) == 0);
        at += at + 1 < text.len && text.ptr[at] == '\r' && text.ptr[at + 1] == '\n' ? 2 : 1;
    }
    const spill_row *extra = spill_next(lines);
    assert(extra == NULL);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes)
{
    static const char *const encodings[] = {NULL, NULL, "UTF-16BE", "Shift_JIS"};
    if (bytes-- == 0)
        return 0;
    int file = memfd_create("input", 0);
    ssize_t written = write(file, data, bytes);
    assert((size_t)written == bytes);
    char name[32];
    const char *path = name;
    snprintf(name, sizeof name, "/proc/self/fd/%d", file);

    spill_ctx *ctx = sp_open_tuned(
        &(spill_options){.memory_bytes = 32 * SPILL_MIB, .threads = 2},
        &(sp_tuning){.piece_bytes = 1 + bytes / 32 + data[bytes] / 4, .abort_on_leak = true});
    spill_text_options options = {.encoding = encodings[data[bytes] % SP_LENGTH(encodings)]};
    spill_ds *lines = spill_text_files_with(ctx, &path, 1, &options);
    const spill_row *whole = spill_first(spill_whole_text_files_with(ctx, path, &options));
    bool sound = spill_check(ctx, NULL) == SPILL_OK;
    spill_clear_error(ctx);
    uint64_t count;
    if (sound)
        compare(spill_scan(lines), spill_get_bytes(whole, 1));
    else
        spill_count(spill_take(lines, 100000), &count);
    spill_status status = spill_close(ctx, NULL);
    assert(status == SPILL_OK ||
           (!sound && (status == SPILL_ERR_DATA || status == SPILL_ERR_MEMORY)));
    close(file);
    return 0;
}
