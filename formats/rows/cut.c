#include "formats/rows/cut.h"

#include "formats/rows/tokenizer.h"
#include "formats/text/scan.h"

void sp_cut_at_line_ends(sp_cutting *cut)
{
    const char *text = cut->text;
    /* An LF may follow a CR that comes last. */
    size_t bytes = cut->bytes - (!cut->at_end && cut->bytes > 0 && text[cut->bytes - 1] == '\r');
    size_t scanned = 0;
    size_t found = sp_scan_line_ends(text, &scanned, bytes, cut->ends, SP_BATCH_ROWS - 1);
    if (cut->at_end && scanned == bytes && bytes > 0 && text[bytes - 1] != '\n' &&
        text[bytes - 1] != '\r')
        cut->ends[found++] = (uint32_t)bytes;

    size_t start = 0;
    size_t count = 0;
    for (size_t i = 0; i < found && start <= cut->last_start; i++) {
        size_t end = cut->ends[i];
        cut->starts[count] = (uint32_t)start;
        cut->rows[count++] = (spill_str){text + start, end - start};
        bool is_pair = end + 1 < bytes && text[end] == '\r' && text[end + 1] == '\n';
        i += is_pair;
        start = end + 1 + is_pair;
    }
    cut->count = count;
    cut->used = sp_min(start, bytes);
}

void sp_cut_release(sp_env *env, sp_cutting *cut)
{
    sp_buffer_free(env, &cut->marks);
    sp_tokenizer_free(env, cut->tokenizer);
    cut->tokenizer = NULL;
    cut->count = 0;
}
