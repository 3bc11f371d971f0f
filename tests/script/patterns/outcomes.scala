// Prints the cases of Patterns.java in which spill's outcome is another.
def outcome(source: String, text: String) = Try {
  val regex = source.r
  val matches = regex.findAllMatchIn(text).toList
  val spans = matches.flatMap(m => (0 to m.groupCount).map(i => s"${m.start(i)}:${m.end(i)} "))
  val replacement = if (matches.exists(_.groupCount > 0)) "<$1>" else "<\\$>"
  spans.mkString + text.matches(source) + " " + regex.findPrefixOf(text).map(_.length).getOrElse(-1) + " " +
    text.replaceAll(source, replacement) + " " + text.split(source).mkString("/")
}.getOrElse("invalid")

sc.textFile(args(0)).map(_.split("\t", -1)).foreach { fields =>
  val text = fields(1).replace('␊', '\n').replace('␍', '\r').replace('␉', '\t')
  val got = outcome(fields(0), text).replace('\n', '␊').replace('\r', '␍').replace('\t', '␉')
  println(if (got == fields(2)) "same" else (fields :+ got).mkString("\t"))
}
