#include "formats/source.h"

bool sp_source_begin(sp_env *env, sp_source *source, const sp_split *split)
{
    (void)source;
    (void)split;
    return sp_ok(env);
}

bool sp_source_read_some(sp_env *env, sp_source *source, const sp_input *input, void *data,
                         size_t bytes, uint64_t offset, size_t *got)
{
    *got = sp_min(bytes, input->bytes - sp_min(offset, input->bytes));
    sp_count(env, SP_BYTES_READ, *got);
    return *got == 0 || sp_input_read(env, &source->plain, input, data, *got, offset);
}

bool sp_source_read(sp_env *env, sp_source *source, const sp_input *input, void *data, size_t bytes,
                    uint64_t offset, size_t *got)
{
    *got = 0;
    for (size_t part = 1; part > 0 && *got < bytes; *got += part) {
        if (!sp_source_read_some(env, source, input, (char *)data + *got, bytes - *got,
                                 offset + *got, &part))
            return false;
    }
    return true;
}

bool sp_source_finish(sp_env *env, sp_source *source)
{
    return sp_input_verify(env, &source->plain);
}

void sp_source_close(sp_env *env, sp_source *source)
{
    (void)env;
    sp_input_reader_close(&source->plain);
}

unsigned long long sp_source_line_number(sp_env *env, const sp_input *input, uint64_t offset)
{
    sp_env aside = {.shared = env->shared, .sizes = env->sizes};
    sp_source source = {0};
    char part[16 << 10];
    unsigned long long number = 1;
    char previous = 0;
    for (size_t at = 0, bytes; at < offset; at += bytes) {
        if (env->abandoned || !sp_keep_going(&aside) ||
            !sp_source_read_some(&aside, &source, input, part, sp_min(sizeof part, offset - at), at,
                                 &bytes) ||
            bytes == 0) {
            number = 0;
            break;
        }
        number += (part[0] == '\r') | ((part[0] == '\n') & (previous != '\r'));
        unsigned ends = 0;
        for (size_t i = 1; i < bytes; i++)
            ends += (unsigned)((part[i] == '\r') | ((part[i] == '\n') & (part[i - 1] != '\r')));
        number += ends;
        previous = part[bytes - 1];
    }
    sp_source_close(&aside, &source);
    return number;
}
