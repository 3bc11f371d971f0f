/* script/library/values/numbers.c: arithmetic and comparison. Int and Long are both 64 bits wide.
 */
#include <inttypes.h>
#include <math.h>

#include "formats/text/float32.h"
#include "partition/compare.h"
#include "script/library/method/method.h"
#include "script/run/folds.h"
#include "shuffle/sort/radix.h"

/* The outcomes of a comparison that make it true. */
enum { LESS = 1, EQUAL = 2, GREATER = 4 };

static _Noreturn void overflow(const sp_site *site, int64_t a, char sign, int64_t b)
{
    sp_throw(site, "ArithmeticException",
             "overflow: %" PRId64 " %c %" PRId64 " does not fit in a Long", a, sign, b);
}

SP_INLINE int64_t checked(const sp_site *site, int64_t a, char sign, int64_t b)
{
    int64_t result;
    if (SP_RARELY(sign == '+'   ? __builtin_add_overflow(a, b, &result)
                  : sign == '-' ? __builtin_sub_overflow(a, b, &result)
                                : __builtin_mul_overflow(a, b, &result)))
        overflow(site, a, sign, b);
    return result;
}

SP_INLINE int64_t divided(const sp_site *site, int64_t a, char sign, int64_t b)
{
    if (SP_RARELY(b == 0))
        sp_throw(site, "ArithmeticException", "division by zero: %" PRId64 " %c 0", a, sign);
    if (SP_RARELY(b == -1 && a == INT64_MIN && sign == '/'))
        overflow(site, a, sign, b);
    return sign == '/' ? a / b : b == -1 ? 0 : a % b;
}

/* As Java's: a NaN wins, and -0.0 is less than 0.0. */
static double lesser(double a, double b)
{
    return isnan(b) || (!isnan(a) && sp_double_rank(b) < sp_double_rank(a)) ? b : a;
}

static int64_t truncated(double number)
{
    return isnan(number)       ? 0
           : number >= 0x1p63  ? INT64_MAX
           : number <= -0x1p63 ? INT64_MIN
                               : (int64_t)number;
}

static int64_t rounded(double number)
{
    double below = floor(number);
    return truncated(number - below >= 0.5 ? below + 1 : below);
}

/* Overflow shows in the signs, which can be tested in vectors. */
SP_INLINE void add_or_subtract(sp_site *site, char sign)
{
    const int64_t *a = site->args[0]->longs, *b = site->args[1]->longs;
    int64_t *restrict results = sp_result(site)->longs;
    int64_t wrong = 0;
    for (size_t i = 0, rows = site->rows; i < rows; i++) {
        int64_t x = a[i], y = b[i];
        int64_t result = results[i] =
            (int64_t)(sign == '+' ? (uint64_t)x + (uint64_t)y : (uint64_t)x - (uint64_t)y);
        wrong |= (x ^ result) & (y ^ (sign == '+' ? result : x));
    }
    for (size_t i = 0; wrong < 0 && i < site->rows; i++)
        checked(site, a[i], sign, b[i]);
}

static void add_longs(sp_site *site)
{
    add_or_subtract(site, '+');
}

static void subtract_longs(sp_site *site)
{
    add_or_subtract(site, '-');
}

SP_KERNEL(multiply_longs, longs, checked(site, a.longs[i], '*', b.longs[i]))
SP_KERNEL(divide_longs, longs, divided(site, a.longs[i], '/', b.longs[i]))
SP_KERNEL(remainder_longs, longs, divided(site, a.longs[i], '%', b.longs[i]))
SP_KERNEL(min_longs, longs, a.longs[i] < b.longs[i] ? a.longs[i] : b.longs[i])
SP_KERNEL(max_longs, longs, a.longs[i] > b.longs[i] ? a.longs[i] : b.longs[i])
SP_KERNEL(and_bits, longs, a.longs[i] & b.longs[i])
SP_KERNEL(or_bits, longs, a.longs[i] | b.longs[i])
SP_KERNEL(xor_bits, longs, a.longs[i] ^ b.longs[i])
SP_KERNEL(shift_left, longs, (int64_t)((uint64_t)a.longs[i] << (b.longs[i] & 63)))
SP_KERNEL(shift_right, longs, a.longs[i] >> (b.longs[i] & 63))
SP_KERNEL(shift_unsigned, longs, (int64_t)((uint64_t)a.longs[i] >> (b.longs[i] & 63)))

SP_KERNEL(add_doubles, doubles, a.doubles[i] + b.doubles[i])
SP_KERNEL(subtract_doubles, doubles, a.doubles[i] - b.doubles[i])
SP_KERNEL(multiply_doubles, doubles, a.doubles[i] * b.doubles[i])
SP_KERNEL(divide_doubles, doubles, a.doubles[i] / b.doubles[i])
SP_KERNEL(remainder_doubles, doubles, fmod(a.doubles[i], b.doubles[i]))
SP_KERNEL(negate_doubles, doubles, -a.doubles[i])
SP_KERNEL(abs_doubles, doubles, fabs(a.doubles[i]))
SP_KERNEL(min_doubles, doubles, lesser(a.doubles[i], b.doubles[i]))
SP_KERNEL(max_doubles, doubles,
          sp_double_rank(b.doubles[i]) > sp_double_rank(a.doubles[i]) ? b.doubles[i] : a.doubles[i])
SP_KERNEL(truncate_doubles, longs, truncated(a.doubles[i]))
SP_KERNEL(round_doubles, longs, rounded(a.doubles[i]))
SP_KERNEL(longs_to_floats, doubles, (float)a.longs[i])
SP_KERNEL(doubles_to_floats, doubles, (float)a.doubles[i])

static float float_of_text(sp_machine *m, spill_str text, double parsed)
{
    if (!sp_may_round_twice(parsed))
        return (float)parsed;
    char *ended = SP_ZEROES(m, char, text.len + 1);
    return sp_read_float(memcpy(ended, text.ptr, text.len));
}

SP_KERNEL(texts_to_floats, doubles, float_of_text(site->m, a.strings[i], b.doubles[i]))

SP_INLINE int order_of(const sp_site *site, size_t row)
{
    const sp_type *type = sp_arg_type(site, 0)->storage;
    return sp_row_order(site->m->env, &(sp_batch){type, 0, .columns = site->args[0]}, row,
                        &(sp_batch){type, 0, .columns = site->args[1]}, row);
}

/* The first eight bytes decide most comparisons. */
SP_INLINE int order_of_strings(spill_str a, spill_str b)
{
    uint64_t first = sp_sort_word(a.ptr, a.len), second = sp_sort_word(b.ptr, b.len);
    if (first != second)
        return first < second ? -1 : 1;
    int order = sp_compare_strings(a, b);
    return (order > 0) - (order < 0);
}

#define OUTCOME(x, y) (((x) < (y)) * LESS | ((x) == (y)) * EQUAL | ((x) > (y)) * GREATER)
SP_KERNEL(test_longs, bools, (OUTCOME(a.longs[i], b.longs[i]) & sp_variant(site)) != 0)
SP_KERNEL(test_doubles, bools, (OUTCOME(a.doubles[i], b.doubles[i]) & sp_variant(site)) != 0)
SP_KERNEL(test_rows, bools, (sp_variant(site) >> (order_of(site, i) + 1) & 1) != 0)
SP_KERNEL(test_strings, bools,
          (sp_variant(site) >> (order_of_strings(a.strings[i], b.strings[i]) + 1) & 1) != 0)
SP_KERNEL(compare_rows, longs, order_of(site, i))

static void test(sp_site *site)
{
    sp_kind kind = sp_arg_type(site, 0)->storage->kind;
    (kind == SP_LONG     ? test_longs
     : kind == SP_DOUBLE ? test_doubles
     : kind == SP_STRING ? test_strings
                         : test_rows)(site);
}

/* An Int that fits in 32 bits is shifted as those, and by a count below 32, as in Scala. */
static sp_node *shift_own_bits(sp_compiler *c, sp_node *call)
{
    return sp_expand(c,
                     call->type->kind == SP_TY_LONG
                         ? "a.$shiftUnsigned(b)"
                         : "val n = a + 0; val bits = b\n"
                           "if (n != n << 32 >> 32) n.$shiftUnsigned(bits)\n"
                           "else if ((bits & 31) == 0) n\n"
                           "else ((n & 0xFFFFFFFFL) >> (bits & 31)).toInt",
                     call->kids[0], call->kids[1]);
}

static sp_node *hash_code(sp_compiler *c, sp_node *call)
{
    bool is_long = call->kids[0]->type->kind == SP_TY_LONG;
    return sp_expand(c, is_long ? "val n = a; ((n ^ n >>> 32) << 32 >> 32).toInt" : "a",
                     call->kids[0], NULL);
}

/* A Double has over twice a Float's digits, so rounding its result gives the Float's own. */
#define FLOAT_OPERATOR(name)                                                                       \
    {                                                                                              \
        "Float", name, "(that: Float): Float",                                                     \
            .body = "(this.toDouble " name " that.toDouble).toFloat"                               \
    }
#define FLOAT_FUNCTION(name)                                                                       \
    {                                                                                              \
        "Float", name, ": Float", .body = "this.toDouble." name ".toFloat"                         \
    }

static const sp_method methods[] = {
    {"Byte", "abs", ": Byte", .body = "this.toInt.abs.toByte"},
    {"Short", "abs", ": Short", .body = "this.toInt.abs.toShort"},
    {"Short", "compare compareTo", "(that: Int): Int", .body = "this - that"},
    {"I", "+", "(that: I): I", .kernel = add_longs, .fold = SPILL_SUM},
    {"I", "-", "(that: I): I", .kernel = subtract_longs},
    {"I", "*", "(that: I): I", .kernel = multiply_longs},
    {"I", "/", "(that: I): I", .kernel = divide_longs},
    {"I", "%", "(that: I): I", .kernel = remainder_longs},
    {"I", "min", "(that: I): I", .kernel = min_longs, .fold = SPILL_MIN},
    {"I", "max", "(that: I): I", .kernel = max_longs, .fold = SPILL_MAX},
    {"I", "unary_-", ": I", .body = "0 - this"},
    {"I", "abs", ": I", .body = "this max -this"},
    {"I", "sign signum", ": I", .body = "this.compare(0)"},
    {"I", "&", "(that: I): I", .kernel = and_bits, .fold = SP_FOLD_AND},
    {"I", "|", "(that: I): I", .kernel = or_bits, .fold = SP_FOLD_OR},
    {"I", "^", "(that: I): I", .kernel = xor_bits, .fold = SP_FOLD_XOR},
    {"I", "unary_~", ": I", .body = "this ^ -1"},
    {"I", "<<", "(bits: Int): I", .kernel = shift_left},
    {"I", ">>", "(bits: Int): I", .kernel = shift_right},
    {"I", ">>>", "(bits: Int): I", .rewrite = shift_own_bits},
    {"I", "$shiftUnsigned", "(bits: Int): I", .kernel = shift_unsigned},
    {"I", "hashCode", ": Int", .rewrite = hash_code},
    {"I", "toInt intValue", ": Int", .body = "this"},
    {"I", "toLong longValue", ": Long", .body = "this"},
    {"I", "toFloat floatValue", ": Float", .kernel = longs_to_floats},
    {"I", "toShort shortValue", ": Short", .body = "(this << 48 >> 48).$as[Short]"},
    {"I", "toByte byteValue", ": Byte", .body = "(this << 56 >> 56).$as[Byte]"},
    {"I", "floor ceil", ": Double", .body = "this.toDouble"},
    {"I", "toRadians", ": Double", .body = "this.toDouble.toRadians"},
    {"I", "toDegrees", ": Double", .body = "this.toDouble.toDegrees"},

    FLOAT_OPERATOR("+"),
    FLOAT_OPERATOR("-"),
    FLOAT_OPERATOR("*"),
    FLOAT_OPERATOR("/"),
    FLOAT_OPERATOR("%"),
    {"Float", "min", "(that: Float): Float", .kernel = min_doubles, .fold = SPILL_MIN_OR_NAN},
    {"Float", "max", "(that: Float): Float", .kernel = max_doubles, .fold = SPILL_MAX},
    {"Float", "unary_-", ": Float", .kernel = negate_doubles},
    {"Float", "abs", ": Float", .kernel = abs_doubles},
    FLOAT_FUNCTION("sign"),
    FLOAT_FUNCTION("floor"),
    FLOAT_FUNCTION("ceil"),
    FLOAT_FUNCTION("toRadians"),
    FLOAT_FUNCTION("toDegrees"),

    {"Double", "+", "(that: Double): Double", .kernel = add_doubles, .fold = SPILL_SUM},
    {"Double", "-", "(that: Double): Double", .kernel = subtract_doubles},
    {"Double", "*", "(that: Double): Double", .kernel = multiply_doubles},
    {"Double", "/", "(that: Double): Double", .kernel = divide_doubles},
    {"Double", "%", "(that: Double): Double", .kernel = remainder_doubles},
    {"Double", "min", "(that: Double): Double", .kernel = min_doubles, .fold = SPILL_MIN_OR_NAN},
    {"Double", "max", "(that: Double): Double", .kernel = max_doubles, .fold = SPILL_MAX},
    {"Double", "unary_-", ": Double", .kernel = negate_doubles},
    {"Double", "abs", ": Double", .kernel = abs_doubles},
    {"Double", "sign", ": Double", .body = "if (this > 0) 1.0 else if (this < 0) -1.0 else this"},
    {"Double", "round", ": Long", .kernel = round_doubles},
    {"Double", "floor", ": Double", .body = "math.floor(this)"},
    {"Double", "ceil", ": Double", .body = "math.ceil(this)"},
    {"Double", "toRadians", ": Double", .body = "this * 0.017453292519943295"},
    {"Double", "toDegrees", ": Double", .body = "this * 57.29577951308232"},
    {"Double", "isNaN", ": Boolean", .body = "this != this"},
    {"Double", "isInfinite isInfinity", ": Boolean", .body = "this.abs == Double.PositiveInfinity"},
    {"Double", "isFinite", ": Boolean", .body = "this.abs < Double.PositiveInfinity"},
    {"Double", "isWhole", ": Boolean", .body = "this % 1 == 0"},
    {"Double", "toInt intValue", ": Int", .kernel = truncate_doubles},
    {"Double", "toLong longValue", ": Long", .kernel = truncate_doubles},
    {"Double", "toDouble doubleValue", ": Double", .body = "this"},
    {"Double", "toFloat floatValue", ": Float", .kernel = doubles_to_floats},
    {"Double", "toShort shortValue", ": Short", .body = "this.$toInt32.toShort"},
    {"Double", "toByte byteValue", ": Byte", .body = "this.$toInt32.toByte"},
    {"Double", "$toInt32", ": Int", .body = "this.toInt max Int.MinValue min Int.MaxValue"},

    {"String", "toFloat", ": Float", .body = "this.$float(this.toDouble)"},
    {"String", "toFloatOption", ": Option[Float]",
     .body = "val text = this; text.toDoubleOption.map(x => text.$float(x))"},
    {"String", "$float", "(parsed: Double): Float", .kernel = texts_to_floats},
    {"String", "toShort", ": Short", .body = "this.$within(Short.MaxValue).toShort"},
    {"String", "toByte", ": Byte", .body = "this.$within(Byte.MaxValue).toByte"},
    {"String", "$within", "(most: Int): Int",
     .body = "val n = this.toInt\n"
             "if (n >= ~most && n <= most) n else $failWith(\"NumberFormatException\", \"\\\"\" + "
             "this + \"\\\" is not a number "
             "in range\")"},

    {"N", "unary_+", ": N", .body = "this"},
    {"N", "+", "(that: String): String", .body = "this.toString + that"},
    {"O", "<", "(that: O): Boolean", .kernel = test, .variant = LESS},
    {"O", "<=", "(that: O): Boolean", .kernel = test, .variant = LESS | EQUAL},
    {"O", ">", "(that: O): Boolean", .kernel = test, .variant = GREATER},
    {"O", ">=", "(that: O): Boolean", .kernel = test, .variant = GREATER | EQUAL},
    {"N", "compare compareTo", "(that: N): Int", .kernel = compare_rows},
    {"Boolean", "compare compareTo", "(that: Boolean): Int", .kernel = compare_rows},
    {"A", "$compare", "(that: A): Int", .kernel = compare_rows},

    {NULL, "Int.MaxValue Integer.MAX_VALUE", ": Int", .body = "2147483647"},
    {NULL, "Int.MinValue Integer.MIN_VALUE", ": Int", .body = "-2147483648"},
    {NULL, "Long.MaxValue", ": Long", .body = "9223372036854775807L"},
    {NULL, "Long.MinValue", ": Long", .body = "-9223372036854775808L"},
    {NULL, "Short.MaxValue", ": Short", .body = "32767.toShort"},
    {NULL, "Short.MinValue", ": Short", .body = "32768.toShort"},
    {NULL, "Byte.MaxValue", ": Byte", .body = "127.toByte"},
    {NULL, "Byte.MinValue", ": Byte", .body = "128.toByte"},
    {NULL, "Float.MaxValue", ": Float", .body = "3.4028235e38f"},
    {NULL, "Float.MinValue", ": Float", .body = "-3.4028235e38f"},
    {NULL, "Float.MinPositiveValue", ": Float", .body = "1.4e-45f"},
    {NULL, "Float.PositiveInfinity", ": Float", .body = "1f / 0"},
    {NULL, "Float.NegativeInfinity", ": Float", .body = "-1f / 0"},
    {NULL, "Float.NaN", ": Float", .body = "0f / 0"},
    {NULL, "Double.MaxValue", ": Double", .body = "1.7976931348623157e308"},
    {NULL, "Double.MinValue", ": Double", .body = "-1.7976931348623157e308"},
    {NULL, "Double.MinPositiveValue", ": Double", .body = "4.9e-324"},
    {NULL, "Double.PositiveInfinity", ": Double", .body = "1.0 / 0"},
    {NULL, "Double.NegativeInfinity", ": Double", .body = "-1.0 / 0"},
    {NULL, "Double.NaN", ": Double", .body = "0.0 / 0"},
};

SP_TABLE(sp_number_table, "Numbers", methods);
