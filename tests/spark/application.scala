// A whole application, as it would be given to spark-submit.
package com.example

import org.apache.log4j.Logger, org.apache.spark.{SparkConf, SparkContext}
import org.apache.spark.sql.SparkSession

object Lengths {
  @transient private val log = Logger.getLogger(getClass)

  def main(args: Array[String]): Unit = {
    val sc = new SparkContext(new SparkConf().setAppName("Lengths").setMaster("local[3]"))
    val spark = SparkSession.builder().appName("Lengths").config("spark.x", 1).getOrCreate()
    println(sc.parallelize(args.toList).map(isLong).collect().toList)
    System.err.println("not on standard output")
    println(spark.sparkContext.range(0, 4).count())
    log.info("not shown")
    println(this.getClass.getName, sc.parallelize(1 to 6).getNumPartitions, -1 >>> 28, 1 to 3 size)
    sc.parallelize(List(1, 3), 1).groupBy(_ % 2).collect().foreach(println)
    sc.stop()
  }

  private def isLong(text: String): Boolean = text.length > 6
}
