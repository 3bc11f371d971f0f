/* script/library/decimal/integer.c: uses only GMP's mpn functions, which write where they are told.
 * Its allocator is shared by the whole process, and may not fail, so it cannot be the budget's.
 * Their scratch space is reserved around each call instead.
 */
#include "script/library/decimal/integer.h"

#include "base/abi/gmp.h"
#include "base/loader.h"

_Static_assert(sizeof(mp_limb_t) == sizeof(uint64_t), "a limb has 64 bits");

enum {
    SMALL_DIGITS = 38,
    LIMBS_MAX = SP_INTEGER_DIGITS_MAX / 19,
    /* Below this, GMP's scratch space is on the stack. Above it, that is a few times the operands.
     */
    STACK_LIMBS = 256,
    SCRATCH_BYTES_PER_LIMB = 12 * sizeof(mp_limb_t),
};

#define SMALL_MAX ((((sp_int128)1 << 126) - 1) * 2 + 1)
#define GMP_FUNCTIONS(EACH) EACH(add) EACH(sub) EACH(mul) EACH(tdiv_qr) EACH(get_str) EACH(set_str)

typedef struct gmp_library {
#define DECLARE(name) __typeof__(mpn_##name) *(name);
    GMP_FUNCTIONS(DECLARE)
    size_t reserved_bytes;
} gmp_library;

static void release_scratch(sp_machine *m, void *library)
{
    sp_release(m->env, ((gmp_library *)library)->reserved_bytes);
}

static _Noreturn void too_large(const sp_site *site)
{
    sp_raise_limit(site, "a BigInt or BigDecimal is limited to %d digits", SP_INTEGER_DIGITS_MAX);
}

/* Prepares for a call on operands of this many limbs in all. */
static const gmp_library *gmp(const sp_site *site, size_t limbs)
{
    sp_env *env = site->m->env;
    gmp_library *it = sp_thread_cache(site->m, sizeof *it, release_scratch);
    if (limbs > 2 * LIMBS_MAX)
        too_large(site);
    if (it->set_str == NULL) {
#define WANT(name) {"__gmpn_" #name, (void *)&it->name},
        const sp_wanted_function functions[] = {GMP_FUNCTIONS(WANT)};
        sp_must(site->m, sp_load_library(env, "libgmp.so.10", "numbers of over 38 digits need GMP",
                                         functions, SP_LENGTH(functions)));
    }
    if (limbs > STACK_LIMBS && limbs * SCRATCH_BYTES_PER_LIMB > it->reserved_bytes) {
        sp_must(site->m, sp_keep_going(env) &&
                             sp_reserve(env, limbs * SCRATCH_BYTES_PER_LIMB - it->reserved_bytes));
        it->reserved_bytes = limbs * SCRATCH_BYTES_PER_LIMB;
    }
    return it;
}

/* The same number with limbs, even if it is small. Zero has one. */
static sp_integer with_limbs(const sp_site *site, sp_integer a)
{
    if (a.size > 0)
        return a;
    uint64_t *limbs = SP_ARRAY(site->m, uint64_t, 2);
    limbs[0] = (uint64_t)sp_integer_abs(a).small;
    limbs[1] = (uint64_t)(sp_integer_abs(a).small >> 64);
    return (sp_integer){a.small < 0 ? -1 : 1, limbs[1] != 0 ? 2 : 1, limbs};
}

static sp_integer from_limbs(const sp_site *site, sp_int128 sign, const uint64_t *limbs,
                             size_t size)
{
    while (size > 0 && limbs[size - 1] == 0)
        size--;
    if (size > LIMBS_MAX)
        too_large(site);
    if (size > 2 || (size == 2 && limbs[1] > INT64_MAX))
        return (sp_integer){sign, size, limbs};
    return sp_integer_of(sign *
                         ((size > 1 ? (sp_int128)limbs[1] << 64 : 0) | (size > 0 ? limbs[0] : 0)));
}

int sp_integer_compare(sp_integer a, sp_integer b)
{
    if (a.size != b.size)
        return a.size < b.size ? -1 : 1;
    for (size_t i = a.size; i-- > 0;) {
        if (a.limbs[i] != b.limbs[i])
            return a.limbs[i] < b.limbs[i] ? -1 : 1;
    }
    return sp_integer_sign(sp_integer_of(sp_integer_abs(a).small - sp_integer_abs(b).small));
}

sp_integer sp_integer_add(const sp_site *site, sp_integer a, sp_integer b)
{
    sp_int128 sum;
    if (a.size + b.size == 0 && !__builtin_add_overflow(a.small, b.small, &sum) &&
        sum >= -SMALL_MAX)
        return sp_integer_of(sum);
    if (sp_integer_compare(a, b) < 0)
        return sp_integer_add(site, b, a);
    a = with_limbs(site, a);
    b = with_limbs(site, b);
    uint64_t *limbs = SP_ARRAY(site->m, uint64_t, a.size + 1);
    const gmp_library *library = gmp(site, 0);
    limbs[a.size] = (a.small == b.small ? library->add : library->sub)(
        limbs, a.limbs, (mp_size_t)a.size, b.limbs, (mp_size_t)b.size);
    return from_limbs(site, a.small, limbs, a.size + 1);
}

sp_integer sp_integer_multiply(const sp_site *site, sp_integer a, sp_integer b)
{
    if (a.size + b.size == 0 && sp_integer_bits(a) + sp_integer_bits(b) <= 127)
        return sp_integer_of(a.small * b.small);
    if (sp_integer_compare(a, b) < 0)
        return sp_integer_multiply(site, b, a);
    a = with_limbs(site, a);
    b = with_limbs(site, b);
    uint64_t *limbs = SP_ARRAY(site->m, uint64_t, a.size + b.size);
    gmp(site, a.size + b.size)->mul(limbs, a.limbs, (mp_size_t)a.size, b.limbs, (mp_size_t)b.size);
    return from_limbs(site, a.small * b.small, limbs, a.size + b.size);
}

sp_integer sp_integer_power(const sp_site *site, sp_integer base, uint64_t exponent)
{
    if (exponent <= 1)
        return exponent == 0 ? sp_integer_of(1) : base;
    sp_integer root = sp_integer_power(site, base, exponent / 2);
    sp_integer square = sp_integer_multiply(site, root, root);
    return exponent % 2 != 0 ? sp_integer_multiply(site, square, base) : square;
}

sp_integer sp_integer_divide(const sp_site *site, sp_integer a, sp_integer b, sp_integer *remainder)
{
    *remainder = a;
    if (a.size + b.size == 0) {
        sp_int128 quotient = a.small / b.small;
        remainder->small -= quotient * b.small;
        return sp_integer_of(quotient);
    }
    if (sp_integer_compare(a, b) < 0)
        return sp_integer_of(0);
    b = with_limbs(site, b);
    uint64_t *rest = SP_ARRAY(site->m, uint64_t, a.size + 1), *limbs = rest + b.size;
    gmp(site, a.size + b.size)
        ->tdiv_qr(limbs, rest, 0, a.limbs, (mp_size_t)a.size, b.limbs, (mp_size_t)b.size);
    *remainder = from_limbs(site, a.small, rest, b.size);
    return from_limbs(site, a.small * b.small, limbs, a.size - b.size + 1);
}

static sp_integer power_of_ten(const sp_site *site, int64_t power)
{
    static const int64_t powers[] = {1,           10,           100,          1000,      10000,
                                     100000,      1000000,      10000000,     100000000, 1000000000,
                                     10000000000, 100000000000, 1000000000000};
    if (power > SP_INTEGER_DIGITS_MAX)
        too_large(site);
    if (power > SMALL_DIGITS)
        return sp_integer_power(site, sp_integer_of(10), (uint64_t)power);
    sp_int128 value = powers[power % 12];
    for (; power >= 12; power -= 12)
        value *= powers[12];
    return sp_integer_of(value);
}

sp_integer sp_integer_shifted(const sp_site *site, sp_integer a, int64_t power)
{
    return power == 0 || a.small == 0 ? a : sp_integer_multiply(site, a, power_of_ten(site, power));
}

int64_t sp_integer_bits(sp_integer a)
{
    if (a.size > 0)
        return 64 * (int64_t)a.size - __builtin_clzll(a.limbs[a.size - 1]);
    sp_int128 size = sp_integer_abs(a).small;
    return size >> 64 != 0 ? 65 + sp_log2((size_t)(size >> 64))
           : size != 0     ? 1 + sp_log2((size_t)size)
                           : 0;
}

int64_t sp_integer_digits(const sp_site *site, sp_integer a)
{
    /* The logarithm of two, rounded down, so that this is never too many. */
    int64_t digits = (sp_integer_bits(a) - 1) * 301029995 / 1000000000 + 1;
    while (sp_integer_compare(a, power_of_ten(site, digits)) >= 0)
        digits++;
    return digits;
}

sp_integer sp_integer_read(const sp_site *site, spill_str digits, int radix)
{
    const unsigned char *values = (const unsigned char *)digits.ptr;
    size_t digit_bits = sp_log2((size_t)radix - 1) + 1;
    if (radix == 10 ? digits.len <= SMALL_DIGITS : digits.len * digit_bits <= 127) {
        sp_int128 value = 0;
        for (size_t i = 0; i < digits.len; i++)
            value = value * radix + values[i];
        return sp_integer_of(value);
    }
    size_t room = digits.len * digit_bits / 64 + 2;
    const gmp_library *library = gmp(site, room);
    uint64_t *limbs = SP_ARRAY(site->m, uint64_t, room);
    return from_limbs(site, 1, limbs, (size_t)library->set_str(limbs, values, digits.len, radix));
}

/* Writes the digits before `end`, and gives their start. A division of 128 bits is slow, so each
 * takes off twelve digits, which fit in 64 bits whatever the radix. */
SP_INLINE char *write_small(char *end, sp_int128 size, uint64_t radix)
{
    uint64_t cube = radix * radix * radix, group = cube * cube * cube * cube;
    char *first = end;
    for (; size >> 64 != 0; size /= group) {
        uint64_t low = (uint64_t)(size % group);
        for (int i = 0; i < 12; i++, low /= radix)
            *--first = (char)(low % radix);
    }
    for (uint64_t low = (uint64_t)size; low != 0 || first == end; low /= radix)
        *--first = (char)(low % radix);
    return first;
}

spill_str sp_integer_write(const sp_site *site, sp_integer a, int radix)
{
    size_t room = (size_t)sp_integer_bits(a) / sp_log2((size_t)radix) + 66;
    char *first = sp_temporary(site->m, room), *end = first + room;
    if (a.size == 0) {
        sp_int128 size = sp_integer_abs(a).small;
        /* Dividing by a constant is far faster. */
        first = radix == 10 ? write_small(end, size, 10) : write_small(end, size, (unsigned)radix);
    } else {
        /* GMP overwrites the limbs, and may write zeroes first. */
        uint64_t *limbs =
            memcpy(SP_ARRAY(site->m, uint64_t, a.size + 1), a.limbs, a.size * sizeof *limbs);
        end = first +
              gmp(site, a.size)->get_str((unsigned char *)first, radix, limbs, (mp_size_t)a.size);
        while (*first == 0)
            first++;
    }
    return (spill_str){first, (size_t)(end - first)};
}
