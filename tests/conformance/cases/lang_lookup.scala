// Maps and Sets that a function on the data refers to.
val squares = (1 to 300).map(i => (i * i, s"$i^2")).toMap
val words = sc.broadcast((1 to 50).map(i => ("w" + i * 3, i % 2 == 0)).toSet)
println(sc.parallelize(1 to 100000).flatMap(squares.get).top(3).mkString(","))
println(sc.parallelize(1 to 100000).filter(squares.contains).count())
println(sc.parallelize(1 to 1000).filter(i => words.value(("w" + i, i % 2 == 0))).reduce(_ + _))
