// A whole application, as it would be given to spark-submit.
import org.apache.spark.{SparkConf, SparkContext}
import org.apache.spark.sql.SparkSession

object Lengths {
  def main(args: Array[String]): Unit = {
    val sc = new SparkContext(new SparkConf().setAppName("Lengths").setMaster("local[*]"))
    val spark = SparkSession.builder().appName("Lengths").config("spark.x", 1).getOrCreate()
    println(sc.parallelize(args.toList).map(isLong).collect().toList)
    System.err.println("not on standard output")
    println(spark.sparkContext.range(0, 4).count())
    sc.stop()
  }

  def isLong(text: String): Boolean = text.length > 6
}
