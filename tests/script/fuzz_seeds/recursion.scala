def f(n: Int): Int = { if (n < 2) return n; f(n - 1) + f(n - 2) }; val g = (x: Int) => f(x); g(7)
