val a = new Array[Long](4); val m = scala.collection.mutable.Map[String, Long](); for (i <- 0 until 4) { a(i) = i; m("k" + i) = a.sum }; m
