/* script/library/values/math.c: scala.math, random numbers and the clock. */
#include <math.h>
#include <sys/random.h>
#include <time.h>

#include "base/hash.h"
#include "script/library/method/method.h"

#define ONE(function) SP_KERNEL(function##_of, doubles, function(a.doubles[i]))
#define TWO(function) SP_KERNEL(function##_of, doubles, function(a.doubles[i], b.doubles[i]))

/* Java gives NaN for pow(1, NaN) and for 1 or -1 to an infinite power, where C gives 1. */
static double power(double base, double exponent)
{
    return isnan(exponent) || (fabs(base) == 1 && isinf(exponent)) ? NAN : pow(base, exponent);
}

/* clang-format off */
ONE(sqrt) ONE(cbrt) ONE(exp) ONE(expm1) ONE(log) ONE(log10) ONE(log1p)
ONE(floor) ONE(ceil) ONE(rint)
ONE(sin) ONE(cos) ONE(tan) ONE(asin) ONE(acos) ONE(atan) ONE(sinh) ONE(cosh) ONE(tanh)
TWO(power) TWO(atan2) TWO(hypot)

static uint64_t draw(sp_machine *m)
/* clang-format on */
{
    if (m->random == 0)
        sp_must(m, getrandom(&m->random, sizeof m->random, 0) > 0 ||
                       sp_fail(m->env, SPILL_ERR_IO, "the system gave no random seed"));
    m->random++;
    return sp_checksum(&m->random, sizeof m->random, 0);
}

static int64_t nanoseconds(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

SP_KERNEL(random_longs, longs, (int64_t)draw(site->m))
SP_KERNEL(read_clock, longs, nanoseconds(sp_variant(site)))

static const sp_method methods[] = {
    {NULL, "math.Pi math.PI", ": Double", .body = "3.141592653589793"},
    {NULL, "math.E", ": Double", .body = "2.718281828459045"},
    {NULL, "math.abs", "(x: N): N", .body = "x.abs"},
    {NULL, "math.signum", "(x: N): N", .body = "x.sign"},
    {NULL, "math.min", "(x: N, y: N): N", .body = "x min y"},
    {NULL, "math.max", "(x: N, y: N): N", .body = "x max y"},
    {NULL, "math.floorMod", "(x: I, y: I): I",
     .body = "val r = x % y; if (r != 0 && (r < 0) != (y < 0)) r + y else r"},
    {NULL, "math.floorDiv", "(x: I, y: I): I",
     .body = "if (x % y != 0 && (x < 0) != (y < 0)) x / y - 1 else x / y"},
    {NULL, "math.round", "(x: Double): Long", .body = "x.round"},
    {NULL, "math.floor", "(x: Double): Double", .kernel = floor_of},
    {NULL, "math.ceil", "(x: Double): Double", .kernel = ceil_of},
    {NULL, "math.rint", "(x: Double): Double", .kernel = rint_of},
    {NULL, "math.sqrt", "(x: Double): Double", .kernel = sqrt_of},
    {NULL, "math.cbrt", "(x: Double): Double", .kernel = cbrt_of},
    {NULL, "math.pow", "(x: Double, y: Double): Double", .kernel = power_of},
    {NULL, "math.hypot", "(x: Double, y: Double): Double", .kernel = hypot_of},
    {NULL, "math.exp", "(x: Double): Double", .kernel = exp_of},
    {NULL, "math.expm1", "(x: Double): Double", .kernel = expm1_of},
    {NULL, "math.log", "(x: Double): Double", .kernel = log_of},
    {NULL, "math.log10", "(x: Double): Double", .kernel = log10_of},
    {NULL, "math.log1p", "(x: Double): Double", .kernel = log1p_of},
    {NULL, "math.sin", "(x: Double): Double", .kernel = sin_of},
    {NULL, "math.cos", "(x: Double): Double", .kernel = cos_of},
    {NULL, "math.tan", "(x: Double): Double", .kernel = tan_of},
    {NULL, "math.asin", "(x: Double): Double", .kernel = asin_of},
    {NULL, "math.acos", "(x: Double): Double", .kernel = acos_of},
    {NULL, "math.atan", "(x: Double): Double", .kernel = atan_of},
    {NULL, "math.atan2", "(y: Double, x: Double): Double", .kernel = atan2_of},
    {NULL, "math.sinh", "(x: Double): Double", .kernel = sinh_of},
    {NULL, "math.cosh", "(x: Double): Double", .kernel = cosh_of},
    {NULL, "math.tanh", "(x: Double): Double", .kernel = tanh_of},
    {NULL, "math.toRadians", "(x: Double): Double", .body = "x.toRadians"},
    {NULL, "math.toDegrees", "(x: Double): Double", .body = "x.toDegrees"},

    {NULL, "Random.nextLong", ": Long", .kernel = random_longs, .flags = SP_NONDETERMINISTIC},
    {NULL, "math.random Random.nextDouble", ": Double",
     .body = "(Random.nextLong >>> 11) / 9007199254740992.0"},
    {NULL, "Random.nextInt", "(n: Int): Int",
     .body = "require(n > 0, \"the bound must be positive\"); (Random.nextLong >>> 1) % n"},
    {NULL, "Random.between", "(from: Int, until: Int): Int",
     .body = "from + Random.nextInt(until - from)"},
    {NULL, "Random.setSeed", "", .refusal = "; use new Random(seed)"},
    {NULL, "Random.nextBoolean", ": Boolean", .body = "Random.nextLong < 0"},
    {NULL, "Random.nextGaussian", ": Double",
     .body = "math.sqrt(-2 * math.log(1 - math.random)) * math.cos(2 * math.Pi * math.random)"},
    {NULL, "Random.shuffle", "(xs: Iterable[A]): List[A]",
     .body = "xs.sortBy(x => Random.nextLong)"},
    {NULL, "System.nanoTime", ": Long", .kernel = read_clock, .flags = SP_NONDETERMINISTIC,
     .variant = CLOCK_MONOTONIC},
    {NULL, "System.currentTimeMillis", ": Long", .body = "$wallClock / 1000000"},
    {NULL, "$wallClock", ": Long", .kernel = read_clock, .flags = SP_NONDETERMINISTIC,
     .variant = CLOCK_REALTIME},
};

SP_TABLE(sp_math_table, "Numbers", methods);
