trait S { def a: Int }; class Q(var s: Int) extends S { def a = s * s }; val q: S = new Q(3); q.a
