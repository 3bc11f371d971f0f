val rows = sc.range(0, 300, 1, 3).map(n => ("é" * (n % 100 * 2).toInt, -n, n / 4.0, n % 2 == 0,
  Some(n).filter(_ % 3 == 0), List("a", "b").take((n % 3).toInt)))
sc.setCheckpointDir("sample")
rows.checkpoint()
rows.count()
