// java.time on seeded random instants, of which a third are near a change of the clocks.
import java.time._
import java.time.format.{DateTimeFormatter, ResolverStyle, TextStyle}
import java.time.temporal.{ChronoField, ChronoUnit, IsoFields, TemporalAdjusters}
import java.util.Locale
import scala.util.Try
val count = 12
def pick(i: Int, salt: Int, n: Long): Long = (1 to 4).foldLeft(i * 7919L + salt * 104729L + 1)((x, _) => (x * x + 12345) % 2147483647) % n
val zones = List("Europe/Oslo", "America/New_York", "Australia/Lord_Howe", "Asia/Kolkata", "UTC", "-03:30", "Europe/Dublin", "GMT+8", "Z").map(ZoneId.of(_))
val changes = List(1616893200L, 1635642000L, 1615705200L, 1636264800L, 1617462000L, 4109878800L)
def instant(i: Int, salt: Int): Instant = Instant.ofEpochSecond(
  if (i % 3 == 0) changes(pick(i, 1, 6).toInt) + (pick(i, salt, 9) - 4) * 1800 + (pick(i, salt + 1, 3) - 1) * 86400 else pick(i, salt, 2000000000) * 3,
  List(0L, 0L, 120000000L, 123456000L, 987654321L)(pick(i, salt + 2, 5).toInt))
def zoned(i: Int, salt: Int): ZonedDateTime = instant(i, salt).atZone(zones(pick(i, salt + 3, 9).toInt))
def local(i: Int, salt: Int): LocalDateTime = zoned(i, salt).toLocalDateTime.minusYears(if (i % 5 == 4) pick(i, 9, 30000) - 15000 else 0L)
def show(text: => String): String = Try(text).getOrElse("!")
val units = List(ChronoUnit.MICROS, ChronoUnit.MILLIS, ChronoUnit.SECONDS, ChronoUnit.MINUTES, ChronoUnit.HOURS, ChronoUnit.DAYS, ChronoUnit.WEEKS, ChronoUnit.MONTHS, ChronoUnit.YEARS)
for (i <- 0 until count) {
  val (z, y, l, k, n) = (zoned(i, 10), zoned(i, 20), local(i, 10), local(i, 20), pick(i, 30, 61) - 30)
  val (d, e, u) = (l.toLocalDate, k.toLocalDate, units(pick(i, 31, 9).toInt))
  println((z, z.toInstant, z.toOffsetDateTime, l, l.toLocalTime, YearMonth.from(d), d.getDayOfWeek, d.getMonth, u, z.getOffset))
  println((d.getDayOfYear, d.toEpochDay, d.lengthOfMonth, d.isLeapYear, d.get(IsoFields.WEEK_OF_WEEK_BASED_YEAR), d.get(IsoFields.WEEK_BASED_YEAR), l.get(ChronoField.MINUTE_OF_DAY), z.toInstant.toEpochMilli, d.getMonth.getDisplayName(TextStyle.SHORT, Locale.US), d.getDayOfWeek.plus(n)))
  println((z.plus(n, u), l.minus(n, u), show(d.plus(n, u).toString), show(z.toInstant.plus(n, u).toString), show(l.toLocalTime.plus(n, u).toString), z.plusDays(1), z.minusHours(1)))
  println((u.between(z, y), u.between(l, k), show(d.until(e, u).toString), show(u.between(z.toInstant, y.toInstant).toString), u.between(z.toOffsetDateTime, y.toOffsetDateTime), Period.between(d, e), d.plus(Period.between(d, e))))
  val gap = Duration.between(z, y)
  println((gap, gap.toMillis, gap.toHours, gap.toMinutesPart, gap.abs, gap.dividedBy(7), gap.multipliedBy(n), z.plus(gap), Duration.between(l, k), Duration.ofMillis(n * 50)))
  println((show(z.truncatedTo(u).toString), show(d.withDayOfMonth(n.toInt + 2).toString), z.withHour(2), l.withMonth(2), l.withYear(2023), z.toLocalDateTime.atZone(y.getZone), z.withZoneSameInstant(y.getZone), z.toLocalDate.atStartOfDay(z.getZone)))
  println((d.compareTo(e), l.compareTo(k), z.isBefore(y), d.`with`(TemporalAdjusters.lastDayOfMonth()), d.`with`(TemporalAdjusters.previousOrSame(DayOfWeek.MONDAY)), l.`with`(TemporalAdjusters.lastInMonth(DayOfWeek.FRIDAY)), d.`with`(DayOfWeek.SUNDAY)))
}
val patterns = List("yyyy-MM-dd HH:mm:ss", "yyyyMMddHHmmssSSS", "d/M/yy h:mm a", "EEE, dd MMM uuuu kk:mm:ss Z", "EEEE MMMM d y, KK 'o''clock' a", "yyyy-DDD'T'HH[:mm[:ss.SSSSSS]]XXX", "dd.MM.yyyy H:m:s.n VV", "uuuu-MM-dd hh:mm X", "YYYY-'W'ww QQ xx", "yyyy-MM-dd['T'HH:mm][XXXXX]")
val formatters = patterns.map(DateTimeFormatter.ofPattern(_, Locale.US)) ++ List(DateTimeFormatter.ISO_DATE_TIME, DateTimeFormatter.ISO_OFFSET_DATE_TIME, DateTimeFormatter.ISO_ZONED_DATE_TIME, DateTimeFormatter.ISO_INSTANT, DateTimeFormatter.ISO_LOCAL_DATE_TIME, DateTimeFormatter.ISO_DATE, DateTimeFormatter.BASIC_ISO_DATE, DateTimeFormatter.ofPattern("uuuu-MM-dd HH:mm").withResolverStyle(ResolverStyle.STRICT), DateTimeFormatter.ofPattern("yyyy-MM-dd HH:mm").withZone(ZoneId.of("Europe/Oslo")))
for (i <- 0 until count * 5) {
  val f = formatters(i % formatters.size)
  val whole = f.format(zoned(i, 40))
  val at = pick(i, 41, whole.length).toInt
  val text = if (i % 2 == 0) whole else whole.take(at) + List("", "0", "2", "3", "9", "24", "-", " ")(pick(i, 42, 8).toInt) + whole.drop(at + 1)
  println((text, show(local(i, 40).format(f)), show(f.format(instant(i, 40))), show(LocalDate.parse(text, f).toString), show(LocalDateTime.parse(text, f).toString), show(LocalTime.parse(text, f).toString), show(ZonedDateTime.parse(text, f).toString), show(OffsetDateTime.parse(text, f).toString), show(Instant.from(f.parse(text)).toString), show(YearMonth.parse(text, f).toString)))
}
val visits = sc.parallelize(0 until 40, 3).map(i => (LocalDate.parse("2024-02-27").plusDays(i % 4), instant(i, 50)))
visits.reduceByKey((a, b) => if (a.isAfter(b)) a else b).sortBy(_._1.toEpochDay).collect().foreach(println)
println(visits.values.sortBy(t => t, false).take(2).toList)
println(visits.keys.map(_.getDayOfWeek match { case DayOfWeek.FRIDAY => "end"; case other => other.toString }).distinct().collect().sorted.toList)
