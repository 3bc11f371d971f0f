// SimpleDateFormat and Timestamp, in ways that do not depend on the default zone.
import java.sql.Timestamp
import java.text.SimpleDateFormat
import java.util.{Date, Locale, TimeZone}
import java.util.concurrent.TimeUnit
import scala.util.Try
val count = 40
def pick(i: Int, salt: Int, n: Long): Long = (1 to 4).foldLeft(i * 7919L + salt * 104729L + 1)((x, _) => (x * x + 12345) % 2147483647) % n
def show(text: => String): String = Try(text).getOrElse("!")
val zones = List("Europe/Oslo", "America/New_York", "PST", "UTC", "GMT+8", "GMT-0330", "nowhere")
val patterns = List("yyyy-MM-dd HH:mm:ss", "yyyyMMddHHmmssSSS", "d/M/yyy h:mm a", "dd/MMM/yyyy:HH:mm:ss Z", "EEEE, MMMM d, yyyy kk:mm", "yyyy-MM-dd'T'HH:mm:ss.SSSXXX", "yyyy DDD K a X", "MM/dd/yyyy", "HH:mm")
for (i <- 0 until count) {
  val millis = if (i % 3 == 0) 1635642000000L + (pick(i, 1, 9) - 4) * 1800000 else pick(i, 1, 2000000000) * 2001
  val format = new SimpleDateFormat(patterns(i % patterns.size), Locale.US)
  format.setTimeZone(TimeZone.getTimeZone(zones(pick(i, 2, 7).toInt)))
  format.setLenient(i % 4 != 1)
  val whole = format.format(new Date(millis))
  val at = pick(i, 3, whole.length).toInt
  val text = if (i % 2 == 0) whole else whole.take(at) + List("", "0", "2", "3", "9", "24", "-", " ")(pick(i, 4, 8).toInt) + whole.drop(at + 1)
  println((text, show(format.parse(text).getTime.toString), TimeUnit.MILLISECONDS.toDays(millis)))
}
println(zones.map(TimeZone.getTimeZone(_).getID))
println(List("2024-2-30 1:02:03", "1500-03-01 00:00:00.120", "2024-01-01", "2024-13-01 00:00:00").map(t => show(Timestamp.valueOf(t).toString)))
println((java.sql.Date.valueOf("2024-02-29").toLocalDate.plusYears(1), Timestamp.valueOf("2024-07-01 12:00:00.5").toLocalDateTime))
val day = new SimpleDateFormat("dd.MM.yyyy")
val month = new SimpleDateFormat("yyyy-MM")
sc.parallelize(List("01.02.2024", "31.01.2024", "30.02.2024", "2.2.2024"), 1).map(t => (month.format(day.parse(t)), 1)).reduceByKey(_ + _).sortByKey().collect().foreach(println)
