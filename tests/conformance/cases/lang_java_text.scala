// URLEncoder, URLDecoder, and Java's other statics on text.
import scala.util.Try
println(java.net.URLEncoder.encode("a b+c/é日😀~*-._", "UTF-8"))
println(sc.parallelize(List("a+b%2Bc", "%C3%a9%E6%97%A5+%41", "", "plain", "++")).map(java.net.URLDecoder.decode(_, "utf8")).collect.toList)
for (broken <- List("%E6%97", "%E6a%97", "%80%C0%AF", "%ED%A0%80%41", "%F0%9F%98", "%F0%80%80", "%E0%80", "%F4%90%80%80", "%C3", "%+1"))
  println(java.net.URLDecoder.decode(broken, "UTF-8").map(_.toInt).mkString(" "))
println(List("%", "a%4", "%zz", "%-1", "%41%").map(s => Try(java.net.URLDecoder.decode(s, "UTF-8")).isSuccess))
println((Character.toUpperCase('é'), Character.toLowerCase('A'), Character.toString('x')))
println((Character.isSpaceChar('\t'), Character.isISOControl('\t')))
println(Integer.toString(-7) + java.lang.Long.toString(8L) + java.lang.Double.toString(0.5))
println((java.lang.Long.valueOf("12") + 1, java.lang.Double.valueOf("1.5") * 2))
println(("a.b.c".replaceAllLiterally(".", "$"), "ab".contentEquals("ab"), "ab".intern, "a.b.c".lastIndexOf('.', 2)))
println("a".replaceAll("a", java.util.regex.Matcher.quoteReplacement("$1\\")))
