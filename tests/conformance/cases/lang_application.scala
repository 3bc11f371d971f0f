// What applications write around their work, and how groups print.
import java.io.File, org.apache.log4j.{Level, Logger}
import scala.language.postfixOps
Logger.getLogger("corner").setLevel(Level.OFF)
println((-1 >>> 28, -1 >>> 32, -8 >>> 33, -1 >>> -1, 256 >>> 4, -1L >>> 60))
println((List(1) ++ List(2) size, (1 to 3 toList)))
println((sys.env.get("SPILL_IS_NOT_SET"), System.getProperty("spill.unset", "default")))
System.setProperty("spill.set", "yes")
println((System.getProperty("spill.set"), sys.props("spill.set")))
val conf = new org.apache.spark.SparkConf(false).set("a", "1").setIfMissing("a", "2")
println((conf.get("a"), conf.get("b", "none"), conf.getInt("a", 0), conf.contains("b")))
val pairs = sc.parallelize(List(("a", 1), ("a", 2)), 1)
pairs.groupByKey().collect().foreach(println)
pairs.cogroup(pairs.filter(_._2 > 5)).collect().foreach(println)
pairs.groupByKey().mapValues(_.map(_ + 1)).collect().foreach(println)
pairs.groupByKey().mapValues(_.toList).collect().foreach(println)
