#include "formats/rows/tokenizer.h"

#include <sys/mman.h>
#include <unistd.h>

#include "formats/rows/simdjson.h"

/* A larger text is charged only for the pages that its tokens can touch. */
enum { LARGE_BYTES = 256 << 10, SPARE_BYTES = 8 << 10 };

struct sp_tokenizer {
    void *parser;
    char *tokens; /* simdjson's array, or NULL until the first success */
    size_t capacity_bytes;
    size_t tokens_max; /* how many tokens the budget has been charged for */
};

static size_t charge_for(size_t tokens)
{
    return tokens * sizeof(uint32_t) + SPARE_BYTES;
}

/* A token is punctuation, or follows that or white space. */
static size_t tokens_at_most(spill_str text)
{
    size_t count = 1;
    for (size_t i = 0; i < text.len; i++) {
        char byte = (char)(text.ptr[i] | 0x20);
        count += 2 * (size_t)((byte == '{') | (byte == '}') | (byte == ':') | (byte == ',') |
                              (byte == '"') | ((unsigned char)text.ptr[i] <= ' '));
    }
    return sp_min(count, text.len);
}

/* Gives the array's pages back to Linux. free alone would keep them, unseen by the budget. */
static void return_pages(const sp_tokenizer *it)
{
    size_t page_bytes = (size_t)sysconf(_SC_PAGESIZE);
    size_t before = sp_round_up((uintptr_t)it->tokens, page_bytes) - (uintptr_t)it->tokens;
    size_t bytes = it->tokens_max * sizeof(uint32_t);
    if (it->tokens != NULL && bytes > before)
        madvise(it->tokens + before, (bytes - before) / page_bytes * page_bytes, MADV_DONTNEED);
}

void sp_tokenizer_free(sp_env *env, sp_tokenizer *tokenizer)
{
    if (tokenizer == NULL)
        return;
    return_pages(tokenizer);
    sp_simdjson_free(tokenizer->parser);
    sp_release(env, charge_for(tokenizer->tokens_max));
    sp_free(env, tokenizer);
}

static sp_tokenizer *open_for(sp_env *env, spill_str text)
{
    bool is_large = text.len > LARGE_BYTES;
    size_t capacity = is_large ? text.len + 1 : sp_round_up(text.len + 1, SPARE_BYTES);
    size_t tokens = is_large ? tokens_at_most(text) : capacity;
    sp_tokenizer *it = sp_admit_large(env, charge_for(tokens)) ? sp_alloc(env, sizeof *it) : NULL;
    if (it == NULL || !sp_reserve(env, charge_for(tokens))) {
        sp_free(env, it);
        return NULL;
    }
    *it = (sp_tokenizer){sp_simdjson_open(capacity), NULL, is_large ? 0 : capacity, tokens};
    if (it->parser != NULL)
        return it;
    sp_tokenizer_free(env, it);
    sp_fail(env, SPILL_ERR_MEMORY, "the system has no memory left for reading JSON");
    return NULL;
}

uint32_t *sp_tokenize(sp_env *env, sp_tokenizer **tokenizer, spill_str text)
{
    if (*tokenizer == NULL || (*tokenizer)->capacity_bytes <= text.len) {
        sp_tokenizer_free(env, *tokenizer);
        if ((*tokenizer = open_for(env, text)) == NULL)
            return NULL;
    }
    uint32_t *tokens = sp_simdjson_tokens((*tokenizer)->parser, text.ptr, text.len);
    (*tokenizer)->tokens = tokens != NULL ? (char *)tokens : (*tokenizer)->tokens;
    return tokens;
}
