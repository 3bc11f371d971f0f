/* script/library/decimal/numbers.c: the methods of BigDecimal, BigInt and java.math.BigDecimal.
 *
 * The three share their kernels, which round in the receiver's context. Only Scala's BigDecimal
 * carries one, so the others are exact.
 */
#include <ctype.h>
#include <math.h>
#include <stdlib.h>

#include "formats/text/number.h"
#include "formats/text/utf8.h"
#include "script/library/decimal/decimal.h"
#include "script/library/method/method.h"
#include "script/run/folds.h"

enum { DECIMAL128_DIGITS = 34 };

typedef enum big_operation {
    ADD,
    SUBTRACT,
    MULTIPLY,
    DIVIDE,
    QUOTIENT,
    REMAINDER,
    GCD,
    ROUND,
    STRIP,
    UNSCALED,
    POWER,
    SET_SCALE,
    DIVIDE_TO_SCALE,
    MODULAR_POWER,
} big_operation;

static sp_decimal negated(sp_decimal a)
{
    return (sp_decimal){sp_integer_negated(a.unscaled), a.scale};
}

/* Copies an integer down to the mark, so that a long loop does not pile up its steps. */
static void keep_only(const sp_site *site, sp_mark mark, sp_integer *integers, size_t count)
{
    sp_machine *m = site->m;
    for (size_t i = 0; i < count; i++)
        sp_text_add(
            m, (spill_str){(const char *)integers[i].limbs, integers[i].size * sizeof(uint64_t)});
    sp_release_to(m, mark);
    const uint64_t *limbs = (const void *)sp_text_take(m).ptr;
    for (size_t i = 0; i < count; limbs += integers[i++].size)
        integers[i].limbs = limbs;
    sp_must(m, sp_keep_going(m->env));
}

static sp_integer greatest_divisor(const sp_site *site, sp_integer a, sp_integer b)
{
    sp_integer pair[] = {a, b};
    for (sp_mark mark = site->m->top; pair[1].small != 0; keep_only(site, mark, pair, 2)) {
        a = pair[0];
        pair[0] = pair[1];
        sp_integer_divide(site, a, pair[0], &pair[1]);
    }
    return sp_integer_abs(*pair);
}

static sp_integer modular_power(const sp_site *site, sp_integer base, sp_integer exponent,
                                sp_integer modulus)
{
    if (modulus.small <= 0)
        sp_throw(site, "ArithmeticException", "modPow needs a positive modulus");
    if (exponent.small < 0)
        sp_raise_limit(site, "modPow with a negative exponent is not supported");
    spill_str bits = sp_integer_write(site, exponent, 2);
    sp_integer power = sp_integer_of(1);
    sp_mark mark = site->m->top;
    for (size_t i = 0; i < bits.len; i++, keep_only(site, mark, &power, 1)) {
        power = sp_integer_multiply(site, power, power);
        sp_integer_divide(site, bits.ptr[i] ? sp_integer_multiply(site, power, base) : power,
                          modulus, &power);
    }
    return power.small < 0 ? sp_integer_add(site, power, modulus) : power;
}

static sp_decimal computed(const sp_site *site, big_operation operation, size_t row,
                           int64_t context)
{
    sp_column *const *args = site->args;
    sp_decimal a = sp_decimal_at(site, args[0], row), b = {sp_integer_of(1), 0};
    if (operation <= GCD || operation >= DIVIDE_TO_SCALE)
        b = sp_decimal_at(site, args[1], row);
    switch (operation) {
    case ADD:
    case SUBTRACT:
        return sp_decimal_round(site, sp_decimal_add(site, a, operation == ADD ? b : negated(b)),
                                context);
    case MULTIPLY:
        return sp_decimal_round(site, sp_decimal_multiply(site, a, b), context);
    case DIVIDE:
        return sp_decimal_divide(site, a, b, context);
    case QUOTIENT:
        return sp_decimal_quotient(site, a, b, context);
    case REMAINDER:
        return sp_decimal_add(
            site, a,
            sp_decimal_multiply(site, sp_decimal_quotient(site, a, b, context), negated(b)));
    case GCD:
        return (sp_decimal){greatest_divisor(site, a.unscaled, b.unscaled), 0};
    case ROUND:
        return sp_decimal_round(site, a, args[1]->longs[row]);
    case STRIP:
        return a.unscaled.small != 0 ? sp_decimal_stripped(site, a, INT32_MIN)
                                     : (sp_decimal){a.unscaled, 0};
    case UNSCALED:
        return (sp_decimal){a.unscaled, 0};
    case POWER:
        return sp_decimal_power(site, a, args[1]->longs[row], context);
    case SET_SCALE:
        return sp_decimal_divide_to(site, a, b, args[1]->longs[row],
                                    (sp_rounding)args[2]->longs[row]);
    case DIVIDE_TO_SCALE:
        return sp_decimal_divide_to(site, a, b, args[2]->longs[row],
                                    (sp_rounding)args[3]->longs[row]);
    default:
        return (sp_decimal){
            modular_power(site, a.unscaled, b.unscaled, sp_decimal_at(site, args[2], row).unscaled),
            0};
    }
}

SP_INLINE bool multiply_short(sp_short_decimal *a, const sp_column *factors, size_t row,
                              int64_t context)
{
    sp_short_decimal b;
    int64_t precision = context / SP_ROUNDINGS;
    if ((precision > 0 && precision < SP_BIG_PLACES) || !sp_short_at(factors, row, &b))
        return false;
    a->scale += b.scale;
    return !__builtin_mul_overflow(a->unscaled, b.unscaled, &a->unscaled);
}

SP_INLINE bool rescale_short(sp_short_decimal *a, int64_t scale, sp_rounding rounding)
{
    if ((uint64_t)scale > SP_BIG_PLACES)
        return false;
    int64_t places = a->scale - scale;
    a->scale = scale;
    if (places <= 0)
        return !__builtin_mul_overflow(a->unscaled, sp_powers_of_ten[-places], &a->unscaled);
    int64_t divisor = sp_powers_of_ten[places], twice_rest = 2 * labs(a->unscaled % divisor);
    int sign = a->unscaled < 0 ? -1 : 1, half = (twice_rest > divisor) - (twice_rest < divisor);
    a->unscaled /= divisor;
    a->unscaled +=
        sign * ((twice_rest != 0) & sp_rounds_away(rounding, sign, half, a->unscaled & 1));
    return rounding != SP_ROUND_UNNECESSARY || twice_rest == 0;
}

/* Gives false unless the operands and the result are short. */
SP_INLINE bool compute_short(const sp_site *site, big_operation operation, size_t row,
                             int64_t context)
{
    sp_column *const *args = site->args;
    sp_short_decimal a;
    return (operation == MULTIPLY || operation == SET_SCALE) && sp_short_at(args[0], row, &a) &&
           (operation == MULTIPLY
                ? multiply_short(&a, args[1], row, context)
                : rescale_short(&a, args[1]->longs[row], (sp_rounding)args[2]->longs[row])) &&
           sp_short_give(site->result, row, a, context);
}

static void compute(sp_site *site)
{
    big_operation operation = (big_operation)sp_variant(site);
    sp_result(site);
    for (size_t i = 0, rows = site->rows; i < rows; i++) {
        int64_t context = sp_context_at(site->args[0], i);
        if (!compute_short(site, operation, i, context))
            sp_decimal_give(site, i, computed(site, operation, i, context), context);
    }
}

/* Most sums need neither a rank nor rounding, and are then those of the stored fields. */
static void add(sp_site *site)
{
    const sp_column *a = site->args[0], *b = site->args[1], *sum = sp_result(site);
    int64_t sign = sp_variant(site) == ADD ? 1 : -1;
    for (size_t i = 0; i < site->rows; i++) {
        int64_t fraction = a[SP_BIG_FRACTION].longs[i] + sign * b[SP_BIG_FRACTION].longs[i];
        int64_t carry = (fraction >= SP_BIG_ONE) - (fraction < 0);
        int64_t units = a[SP_BIG_UNITS].longs[i] + sign * b[SP_BIG_UNITS].longs[i] + carry;
        int64_t context = sp_context_at(a, i), other = sp_context_at(b, i);
        bool is_term = context >= SP_CONTEXT_IN_SUM;
        int64_t precision = is_term ? 0 : context / SP_ROUNDINGS;
        if (is_term)
            context = (int64_t)sp_max((size_t)context | SP_CONTEXT_ADDED,
                                      (size_t)other | SP_CONTEXT_ADDED);
        int64_t scale = sp_big_scale(sp_big_scale(a, i) > sp_big_scale(b, i) ? a : b, i);
        if (SP_RARELY(a[SP_BIG_RANK].strings[i].len + b[SP_BIG_RANK].strings[i].len > 0 ||
                      units <= -SP_BIG_ONE || units >= SP_BIG_ONE ||
                      (precision > 0 && scale + SP_BIG_PLACES > precision))) {
            sp_decimal_give(
                site, i, computed(site, (big_operation)sp_variant(site), i, is_term ? 0 : context),
                context);
            continue;
        }
        sum[SP_BIG_UNITS].longs[i] = units;
        sum[SP_BIG_FRACTION].longs[i] = fraction - carry * SP_BIG_ONE;
        sum[SP_BIG_RANK].strings[i] = (spill_str){sp_empty, 0};
        sum[SP_BIG_FORM].longs[i] = scale * (INT64_C(1) << 32) + context;
    }
}

/* Scala gives a new BigDecimal a context that is wide enough for its digits. */
static int64_t new_context(const sp_site *site, int64_t digits)
{
    digits = digits > DECIMAL128_DIGITS ? digits : DECIMAL128_DIGITS;
    bool has_context = site->node->made_type->storage->logical == SP_BIG_DECIMAL;
    return has_context ? digits * SP_ROUNDINGS + SP_ROUND_HALF_EVEN : 0;
}

static void give_new(const sp_site *site, size_t row, sp_decimal a)
{
    bool is_long = sp_integer_bits(a.unscaled) > 3 * DECIMAL128_DIGITS;
    sp_decimal_give(site, row, a,
                    new_context(site, is_long ? sp_integer_digits(site, a.unscaled) : 0));
}

static sp_decimal exact_double(const sp_site *site, double number)
{
    if (!isfinite(number))
        sp_throw(site, "NumberFormatException", "NaN and Infinity are not BigDecimals");
    int power;
    int64_t bits = (int64_t)ldexp(frexp(number, &power), 53);
    for (power -= 53; power < 0 && bits % 2 == 0; power++)
        bits /= 2;
    sp_integer factor = sp_integer_power(site, sp_integer_of(power < 0 ? 5 : 2),
                                         (uint64_t)(power < 0 ? -power : power));
    return (sp_decimal){sp_integer_multiply(site, sp_integer_of(bits), factor),
                        power < 0 ? -power : 0};
}

static void convert(sp_site *site)
{
    const sp_column *from = site->args[0];
    const sp_ty *type = sp_arg_type(site, 0);
    const sp_column *result = sp_result(site);
    bool is_whole = type->storage->kind == SP_LONG;
    int64_t context = new_context(site, 0);
    for (size_t i = 0, rows = site->rows; i < rows; i++) {
        if (!is_whole || !sp_short_give(result, i, (sp_short_decimal){from->longs[i], 0}, context))
            give_new(site, i,
                     type->kind == SP_TY_DOUBLE ? exact_double(site, from->doubles[i])
                     : sp_ty_is_number(type)    ? (sp_decimal){sp_integer_of(from->longs[i]), 0}
                                                : sp_decimal_at(site, from, i));
    }
}

static int radix_at(const sp_site *site, size_t row)
{
    int64_t radix = site->node->count > 1 ? site->args[1]->longs[row] : 10;
    if (radix < 2 || radix > 36)
        sp_raise(site, "a radix is from 2 to 36");
    return (int)radix;
}

static bool read_number(const sp_site *site, spill_str text, int radix, bool is_whole,
                        sp_decimal *number)
{
    char room[SP_PAD], *values = text.len <= sizeof room ? room : sp_temporary(site->m, text.len);
    size_t count = 0, point = SIZE_MAX, at = text.len > 0 && (*text.ptr == '-' || *text.ptr == '+');
    for (; at < text.len; at++) {
        int mark = (unsigned char)text.ptr[at];
        int value = mark >= '0' && mark <= '9' ? mark - '0'
                    : isalpha(mark)            ? (mark | 0x20) - 'a' + 10
                                               : radix;
        if (value < radix)
            values[count++] = (char)value;
        else if (mark == '.' && point == SIZE_MAX && !is_whole)
            point = count;
        else
            break;
    }
    int64_t power = 0;
    if (count == 0 ||
        (at < text.len &&
         (is_whole || (text.ptr[at] | 0x20) != 'e' ||
          !sp_parse_long(sp_substring(text, at + 1, text.len), &power) || power != (int32_t)power)))
        return false;
    *number = (sp_decimal){sp_integer_read(site, (spill_str){values, count}, radix),
                           (int64_t)(count - sp_min(point, count)) - power};
    *number = *text.ptr == '-' ? negated(*number) : *number;
    return true;
}

static void parse(sp_site *site)
{
    const sp_ty *type = site->node->made_type;
    const sp_column *result = sp_result(site);
    bool is_whole = type->storage->logical == SP_BIG_INT, has_radix = site->node->count > 1;
    int64_t context = new_context(site, 0);
    for (size_t i = 0, rows = site->rows; i < rows; i++) {
        spill_str text = site->args[0]->strings[i];
        int64_t unscaled;
        size_t places = 0;
        if (!has_radix &&
            (is_whole ? sp_parse_long(text, &unscaled)
                      : sp_parse_scaled(text, &unscaled, &places)) &&
            sp_short_give(result, i, (sp_short_decimal){unscaled, (int64_t)places}, context))
            continue;
        sp_decimal number;
        if (!read_number(site, text, radix_at(site, i), is_whole, &number))
            sp_throw(site, "NumberFormatException", "%s is not a number that %s can hold",
                     sp_quote(site->m, text), type->text);
        give_new(site, i, number);
    }
}

static spill_str text_at(const sp_site *site, size_t row, bool is_plain)
{
    char *text = sp_temporary(site->m, sp_big_text_bytes(site->args[0], row, is_plain));
    return (spill_str){text, (size_t)(sp_put_big(text, site->args[0], row, is_plain) - text)};
}

static spill_str text_in_radix(const sp_site *site, size_t row)
{
    sp_integer number = sp_decimal_at(site, site->args[0], row).unscaled;
    spill_str values = sp_integer_write(site, number, radix_at(site, row));
    sp_text_add(site->m, (spill_str){"-", number.small < 0});
    for (size_t i = 0; i < values.len; i++)
        sp_text_add_char(site->m, values.ptr[i] + (values.ptr[i] < 10 ? '0' : 'a' - 10));
    return sp_text_take(site->m);
}

static double double_at(const sp_site *site, size_t row)
{
    double number = 0;
    sp_parse_double(text_at(site, row, false), &number);
    return number;
}

static sp_node *as_numeral(sp_compiler *c, sp_node *call)
{
    sp_ty numeral = sp_ty_string;
    numeral.storage = sp_logical_type(numeral.spelling = "Numeral");
    return sp_retyped(c, sp_expand(c, "a.toString", call->kids[0], NULL), SP_NEW(c, numeral));
}

#define UNSCALED_AT(row) sp_decimal_at(site, site->args[0], row).unscaled
SP_KERNEL(to_plain_string, strings, text_at(site, i, true))
SP_KERNEL(to_radix, strings, text_in_radix(site, i))
SP_KERNEL(to_double, doubles, double_at(site, i))
SP_KERNEL(low_bits, longs, sp_integer_low(UNSCALED_AT(i)))
SP_KERNEL(count_digits, longs, sp_integer_digits(site, UNSCALED_AT(i)))
SP_KERNEL(count_bits, longs, sp_integer_bits(UNSCALED_AT(i)))

#define DECIMAL "BigDecimal"
#define INTEGER "BigInt"
#define JAVA "java.math.BigDecimal"
#define MODE "mode: RoundingMode"

/* clang-format off */
#define COMPUTE(T, names, parameters, operation)                                                   \
    {T, names, parameters ": " T, .kernel = (operation) <= SUBTRACT ? add : compute,               \
     .variant = (operation), .fold = (operation) == ADD ? SP_FOLD_BIG_SUM : 0}
/* Scala converts a number on either side of an operator. */
#define MIXED(T, name, result)                                                                     \
    {T, name, "(that: N): " result, .body = "this " name " " T "(that)"},                \
    {"N", name, "(that: " T "): " result, .body = T "(this) " name " that"}
#define OPERATOR(T, name, operation) COMPUTE(T, name, "(that: " T ")", operation), MIXED(T, name, T)
#define WITH_CONTEXT(name, operation)                                                              \
    COMPUTE(JAVA, name, "(that: " JAVA ")", operation),                                            \
    {JAVA, name, "(that: " JAVA ", mc: MathContext): " JAVA,                                       \
     .body = "this.$within(mc)." name "(that).$within(0)"}

#define BIG(T)                                                                                     \
    {T, "compare compareTo", "(that: " T "): Int", .body = "this.$value.$compare(that.$value)"},   \
    {T, "$shown", ": String", .rewrite = as_numeral}, \
    {T, "##", ": Int", .body = "val v = this.$value; v._1.## ^ v._2.## ^ v._3.hashCode"},          \
    {T, "signum", ": Int", .body = "this.$value.$compare((0L, 0L, \"\"))"},                        \
    {T, "min", "(that: " T "): " T, .body = "if (this.$value <= that.$value) this else that"},     \
    {T, "max", "(that: " T "): " T, .body = "if (this.$value >= that.$value) this else that"},     \
    {T, "unary_- negate", ": " T, .body = "this.$times((-1L, 0L, \"\", 0L).$as[" T "])"},          \
    {T, "abs", ": " T, .body = "if (this.signum < 0) -this else this"},                            \
    COMPUTE(T, "pow", "(exponent: Int)", POWER),                                                   \
    {T, "toDouble doubleValue", ": Double", .kernel = to_double},                                  \
    {T, "toLong longValue", ": Long", .body = "this.$setScale(0, RoundingMode.DOWN).$lowBits"},    \
    {T, "toInt intValue", ": Int", .body = "this.toLong << 32 >> 32"}

#define SCALA(T, division)                                                                         \
    BIG(T),                                                                                        \
    {NULL, T, "(text: String): " T, .kernel = parse},                                              \
    {NULL, T, "(number: Long): " T, .kernel = convert},                                            \
    OPERATOR(T, "+", ADD),                                                                         \
    OPERATOR(T, "-", SUBTRACT),                                                                    \
    OPERATOR(T, "*", MULTIPLY),                                                                    \
    OPERATOR(T, "/", division),                                                                    \
    OPERATOR(T, "%", REMAINDER),                                                                   \
    MIXED(T, "min", T),                                                                            \
    MIXED(T, "max", T),                                                                            \
    MIXED(T, "compare", "Int"),                                                                    \
    MIXED(T, "<", "Boolean"),                                                                      \
    MIXED(T, "<=", "Boolean"),                                                                     \
    MIXED(T, ">", "Boolean"),                                                                      \
    MIXED(T, ">=", "Boolean"),                                                                     \
    MIXED(T, "==", "Boolean"),                                                                     \
    MIXED(T, "!=", "Boolean"),                                                                     \
    {T, "isValidLong", ": Boolean", .body = "this == this.toLong"},                                \
    {T, "isValidInt", ": Boolean", .body = "this == this.toInt"},                                  \
    {"Iterable[" T "]", "sum", ": " T, .body = "this.reduceOption(_ + _).getOrElse(" T "(0))"},    \
    {"Iterable[" T "]", "product", ": " T, .body = "this.reduceOption(_ * _).getOrElse(" T "(1))"},\
    {"RDD[" T "]", "sum", ": Double", .body = "this.map(_.toDouble).sum"},                         \
    {"RDD[" T "]", "mean", ": Double", .body = "this.map(_.toDouble).mean"}

#define SCALED(T)                                                                                  \
    {T, "scale", ": Int", .body = "this.$content._4 >> 32"},                                       \
    {T, "precision", ": Int", .kernel = count_digits},                                             \
    COMPUTE(T, "setScale", "(scale: Int, " MODE " = RoundingMode.UNNECESSARY)", SET_SCALE),        \
    COMPUTE(T, "round", "(mc: MathContext)", ROUND)

#define ROUNDING(name, value)                                                                      \
    {NULL, "RoundingMode." name " " DECIMAL ".RoundingMode." name " " JAVA ".ROUND_" name,         \
     ": RoundingMode", .body = (value)}
#define CONTEXT(name, digits)                                                                      \
    {NULL, name, ": MathContext", .body = "new MathContext(" digits ", RoundingMode.HALF_EVEN)"}
/* clang-format on */

static const sp_method methods[] = {
    SCALA(DECIMAL, DIVIDE),
    SCALED(DECIMAL),
    {NULL, "BigDecimal.exact", "(text: String): " DECIMAL, .kernel = parse},
    {NULL, "BigDecimal.valueOf BigDecimal.decimal", "(number: Long): " DECIMAL, .kernel = convert},
    {NULL, "BigDecimal BigDecimal.valueOf BigDecimal.decimal", "(number: Double): " DECIMAL,
     .body = "BigDecimal(number.toString)"},
    {NULL, DECIMAL, "(number: BigInt): " DECIMAL, .kernel = convert},
    {NULL, "BigDecimal new.BigDecimal", "(number: " JAVA "): " DECIMAL,
     .body = "number.$within(MathContext.DECIMAL128)"},
    {NULL, DECIMAL, "(number: A, mc: MathContext): " DECIMAL,
     .body = "BigDecimal(number).apply(mc)"},
    {NULL, DECIMAL, "(unscaled: A, scale: Int): " DECIMAL,
     .body = "BigDecimal(BigInt(unscaled).toString + \"e\" + -scale)"},
    {DECIMAL, "apply", "(mc: MathContext): " DECIMAL, .body = "this.round(mc).$within(mc)"},
    {DECIMAL, "mc", ": MathContext", .body = "this.$content._4 & 0xFFFFFFFFL"},
    {DECIMAL, "rounded", ": " DECIMAL, .body = "this.round(this.mc)"},
    COMPUTE(DECIMAL, "remainder", "(that: " DECIMAL ")", REMAINDER),
    OPERATOR(DECIMAL, "quot", QUOTIENT),
    {DECIMAL, "isWhole", ": Boolean", .body = "this == this.setScale(0, RoundingMode.DOWN)"},
    {DECIMAL, "toBigInt", ": BigInt", .body = "this.setScale(0, RoundingMode.DOWN).$within(0)"},
    {DECIMAL, "toLongExact", ": Long",
     .body = "require(this.isValidLong, this.toString + \" is no Long\"); this.toLong"},
    {DECIMAL, "toIntExact", ": Int",
     .body = "require(this.isValidInt, this.toString + \" is no Int\"); this.toInt"},
    {DECIMAL, "bigDecimal underlying", ": " JAVA, .body = "this.$within(0)"},

    SCALA(INTEGER, QUOTIENT),
    {NULL, INTEGER, "(text: String, radix: Int): BigInt", .kernel = parse},
    {NULL, INTEGER, "(number: BigInt): BigInt", .body = "number"},
    OPERATOR(INTEGER, "gcd", GCD),
    {INTEGER, "mod", "(that: A): BigInt",
     .body = "require(that > 0, \"mod needs a positive modulus\"); (this % that + that) % that"},
    COMPUTE(INTEGER, "$modPow", "(exponent: BigInt, modulus: BigInt)", MODULAR_POWER),
    {INTEGER, "modPow", "(exponent: A, modulus: B): BigInt",
     .body = "this.$modPow(BigInt(exponent), BigInt(modulus))"},
    {INTEGER, "/%", "(that: A): (BigInt, BigInt)", .body = "(this / that, this % that)"},
    {INTEGER, "<<", "(bits: Int): BigInt",
     .body = "val factor = BigInt(2).pow(bits.abs)\n"
             "if (bits >= 0) this * factor else (this - this.mod(factor)) / factor"},
    {INTEGER, ">>", "(bits: Int): BigInt", .body = "this << -bits"},
    {INTEGER, "bitLength", ": Int", .body = "(if (this < 0) this + 1 else this).$bits"},
    {INTEGER, "toString", "(radix: Int): String", .kernel = to_radix},

    BIG(JAVA),
    SCALED(JAVA),
    {NULL, "new." JAVA, "(text: String): " JAVA, .kernel = parse},
    {NULL, "new." JAVA, "(number: N): " JAVA, .kernel = convert},
    {NULL, "new." JAVA, "(number: A, mc: MathContext): " JAVA,
     .body = "new " JAVA "(number).round(mc)"},
    {NULL, JAVA ".valueOf", "(number: N): " JAVA, .body = "BigDecimal(number).bigDecimal"},
    {NULL, JAVA ".valueOf", "(unscaled: Long, scale: Int): " JAVA,
     .body = "BigDecimal(unscaled, scale).bigDecimal"},
    {NULL, JAVA ".ZERO", ": " JAVA, .body = "new " JAVA "(0)"},
    {NULL, JAVA ".ONE", ": " JAVA, .body = "new " JAVA "(1)"},
    {NULL, JAVA ".TEN", ": " JAVA, .body = "new " JAVA "(10)"},
    WITH_CONTEXT("add", ADD),
    WITH_CONTEXT("subtract", SUBTRACT),
    WITH_CONTEXT("multiply", MULTIPLY),
    WITH_CONTEXT("divide", DIVIDE),
    WITH_CONTEXT("remainder", REMAINDER),
    WITH_CONTEXT("divideToIntegralValue", QUOTIENT),
    COMPUTE(JAVA, "divide", "(that: " JAVA ", scale: Int, " MODE ")", DIVIDE_TO_SCALE),
    {JAVA, "divide", "(that: " JAVA ", " MODE "): " JAVA,
     .body = "this.divide(that, this.scale, mode)"},
    COMPUTE(JAVA, "stripTrailingZeros", "", STRIP),
    {JAVA, "toPlainString", ": String", .kernel = to_plain_string},
    COMPUTE(JAVA, "$unscaled", "", UNSCALED),
    {JAVA, "movePointLeft", "(places: Int): " JAVA,
     .body = "val moved = BigDecimal(this.$unscaled.$as[BigInt], this.scale + places).bigDecimal\n"
             "if (places == 0) this else moved.setScale(moved.scale max 0)"},
    {JAVA, "movePointRight", "(places: Int): " JAVA, .body = "this.movePointLeft(-places)"},

    ROUNDING("UP", "0"),
    ROUNDING("DOWN", "1"),
    ROUNDING("CEILING", "2"),
    ROUNDING("FLOOR", "3"),
    ROUNDING("HALF_UP", "4"),
    ROUNDING("HALF_DOWN", "5"),
    ROUNDING("HALF_EVEN", "6"),
    ROUNDING("UNNECESSARY", "7"),
    {"RoundingMode", "toString", ": String",
     .body = "\"UP DOWN CEILING FLOOR HALF_UP HALF_DOWN HALF_EVEN UNNECESSARY\".split(\" "
             "\")(this.$content)"},
    {NULL, "new.MathContext", "(digits: Int, " MODE " = RoundingMode.HALF_UP): MathContext",
     .body = "require(digits >= 0 && digits <= 1000000, \"a MathContext has from 0 to 1000000 "
             "digits\")\n"
             "digits * 8 + mode.$content"},
    CONTEXT("MathContext.DECIMAL32", "7"),
    CONTEXT("MathContext.DECIMAL64", "16"),
    CONTEXT("MathContext.DECIMAL128 BigDecimal.defaultMathContext", "34"),
    {NULL, "MathContext.UNLIMITED", ": MathContext", .body = "new MathContext(0)"},
    {"MathContext", "getPrecision", ": Int", .body = "this.$content / 8"},
    {"MathContext", "getRoundingMode", ": RoundingMode", .body = "this.$content % 8"},
    {"MathContext", "toString", ": String",
     .body = "\"precision=\" + this.getPrecision + \" roundingMode=\" + this.getRoundingMode"},

    /* The receiver is any of the three. */
    {"A", "$value", ": (Long, Long, String)",
     .body = "val all = this.$content; (all._1, all._2, all._3)"},
    {"A", "$within", "(context: B): A",
     .body = "val all = this.$content; all.copy(_4 = all._4 >> 32 << 32 | context.$as[Long])"},
    COMPUTE("A", "$times", "(that: A)", MULTIPLY),
    COMPUTE("A", "$setScale", "(scale: Int, " MODE ")", SET_SCALE),
    {"A", "$lowBits", ": Long", .kernel = low_bits},
    {"A", "$bits", ": Int", .kernel = count_bits},
    {"A", "$plain", ": String", .kernel = to_plain_string},
};

SP_TABLE(sp_decimal_table, "Big numbers", methods);
