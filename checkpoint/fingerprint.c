#include "checkpoint/fingerprint.h"

#include <link.h>
#include <sys/auxv.h>

#include "source_id.h"

const char *sp_engine_id(void)
{
    return SP_SOURCE_ID;
}

sp_fingerprint sp_fingerprint_start(const sp_env *env)
{
    /* The build ID would not do. In a static link it is the program's, so every rebuild would
     * change it, even for callbacks that have a .version. */
    sp_fingerprint fingerprint = {0};
    sp_digest_text(&fingerprint.digest, SP_SOURCE_ID);
    sp_digest_number(&fingerprint.digest, env->shared->tuning.hash_bits);
    sp_digest_number(&fingerprint.digest, env->shared->tuning.piece_bytes);
    return fingerprint;
}

void sp_fingerprint_add(sp_fingerprint *fingerprint, const sp_fingerprint *part)
{
    sp_digest_add(&fingerprint->digest, &part->digest, sizeof part->digest);
    sp_fingerprint_set_unknown(fingerprint, part->unknown);
    fingerprint->accumulates |= part->accumulates;
    fingerprint->prints |= part->prints;
    fingerprint->acts |= part->acts;
    fingerprint->varies |= part->varies;
}

void sp_fingerprint_set_unknown(sp_fingerprint *fingerprint, const char *why)
{
    if (fingerprint->unknown == NULL)
        fingerprint->unknown = why;
}

typedef struct code_search {
    sp_fingerprint *fingerprint;
    uintptr_t code;
    bool found;
} code_search;

static bool contains(const struct dl_phdr_info *object, uintptr_t address)
{
    for (size_t i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD &&
            address - (object->dlpi_addr + segment->p_vaddr) < segment->p_memsz)
            return true;
    }
    return false;
}

static bool add_build_id(sp_digest *digest, const struct dl_phdr_info *object)
{
    for (size_t i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        /* NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives addresses as integers. */
        const char *notes = (const char *)(object->dlpi_addr + segment->p_vaddr);
        size_t align = sp_max(segment->p_align, 4);
        for (size_t at = 0;
             segment->p_type == PT_NOTE && at + sizeof(ElfW(Nhdr)) <= segment->p_memsz;) {
            const ElfW(Nhdr) *note = (const ElfW(Nhdr) *)(notes + at);
            size_t content = sp_round_up(at + sizeof *note + note->n_namesz, align);
            if (note->n_type == NT_GNU_BUILD_ID && note->n_namesz == sizeof "GNU" &&
                memcmp(note + 1, "GNU", sizeof "GNU") == 0) {
                sp_digest_add(digest, notes + content, note->n_descsz);
                return true;
            }
            at = sp_round_up(content + note->n_descsz, align);
        }
    }
    return false;
}

static int add_object(struct dl_phdr_info *object, size_t size, void *arg)
{
    (void)size;
    code_search *it = arg;
    /* The vDSO belongs to Linux, and an upgrade of that should not change fingerprints. */
    if (contains(object, getauxval(AT_SYSINFO_EHDR)))
        return 0;
    if (!add_build_id(&it->fingerprint->digest, object))
        sp_fingerprint_set_unknown(it->fingerprint,
                                   "the program or one of its libraries has no build ID");
    if (contains(object, it->code)) {
        sp_digest_number(&it->fingerprint->digest, it->code - object->dlpi_addr);
        it->found = true;
    }
    return 0;
}

void sp_fingerprint_add_code(sp_fingerprint *fingerprint, void (*code)(void))
{
    code_search it = {fingerprint, (uintptr_t)code, false};
    dl_iterate_phdr(add_object, &it);
    if (!it.found)
        sp_fingerprint_set_unknown(fingerprint, "a callback is generated code");
}
