// spill's readers, for Spark. This file stands alone, so spark-shell can have them too:
//
//   spark-shell -I prelude.scala
//   scala> import SpillPrelude.{Row, SpillSources}
//
// Where spill would judge a file by more than its plain look, these fail and ask for an option.

object SpillPrelude extends Serializable {
  import com.fasterxml.jackson.core.{JsonFactory, JsonParser, JsonProcessingException, JsonToken, StreamReadConstraints}
  import java.io.{BufferedInputStream, ByteArrayOutputStream, InputStream, InputStreamReader}
  import java.nio.{ByteBuffer, CharBuffer}
  import java.nio.charset.{CharacterCodingException, Charset}
  import java.nio.charset.StandardCharsets.{UTF_16, UTF_8}
  import org.apache.commons.compress.compressors.{bzip2, gzip, lz4, xz}
  import org.apache.hadoop.fs.{FileStatus, Path}
  import org.apache.spark.{Partition, SparkContext, TaskContext}
  import org.apache.spark.rdd.RDD
  import org.apache.spark.util.SerializableConfiguration
  import scala.reflect.ClassTag

  final class Failure(message: String) extends RuntimeException(message)
  def fail(message: String): Nothing = throw new Failure(message)

  /** What fails on Spark alone. A script must not catch it, so it is an Error, of a kind that spares the executor. */
  final class Gap(message: String) extends LinkageError(message)
  def gap(message: String): Nothing = throw new Gap(message)

  implicit class SpillSources(sc: SparkContext) {
    def textFile(path: String, minPartitions: Int = 2, encoding: String = "") = lines(sc, path, minPartitions, encoding)
    def wholeTextFiles(path: String, minPartitions: Int = 2, encoding: String = "") = wholeTexts(sc, path, encoding)
    def csv(path: String, sep: String = "", header: Boolean = true, skip: Int = Unset, encoding: String = "",
            quotes: String = "auto", comment: String = "", escape: String = "", nulls: String = "",
            decimalComma: Boolean = false, thousands: Boolean = false, ragged: Boolean = false) = {
      if (comment.nonEmpty || escape.nonEmpty || !sep.matches("\\p{ASCII}?"))
        gap("on Spark, sc.csv takes no comment, no escape and no separator of several bytes; convert the file first")
      csvRows(sc, path, CsvOptions(sep, header, skip, quotes, ragged, Marks(nulls, decimalComma, thousands)), encoding)
    }
    def jsonLines(path: String, skip: Int = 0, encoding: String = "") = jsonLineRows(sc, path, skip, encoding)
    def json(path: String, skip: Int = 0, encoding: String = "", root: String = "") =
      if (root.isEmpty) jsonRows(sc, path, skip, encoding) else gap("on Spark, sc.json takes no root; run it without --on")
    def hbaseTable(url: String, table: String) = hbaseRows(sc, url, table)
  }

  // ---- Bytes. One that is not UTF-8 travels as a lone surrogate, U+DC80 to U+DCFF. ----

  def decode(bytes: Array[Byte]): String = {
    val text = new String(bytes, UTF_8)
    if (text.indexOf(0xFFFD) < 0) return text
    val (in, out, decoder) = (ByteBuffer.wrap(bytes), CharBuffer.allocate(bytes.length), UTF_8.newDecoder)
    while (decoder.decode(in, out, true).isError) out.put((0xDC00 | in.get & 0xFF).toChar)
    out.flip().toString
  }

  def encode(text: String): Array[Byte] = {
    if (!text.exists(_.isSurrogate)) return text.getBytes(UTF_8)
    val out = new ByteArrayOutputStream
    text.codePoints.forEach { point =>
      if (point >= 0xDC80 && point <= 0xDCFF) out.write(point)
      else if (point >= 0xD800 && point <= 0xDFFF) gap("on Spark, a character beyond U+FFFF has been cut in two")
      else out.write(Character.toString(point).getBytes(UTF_8))
    }
    out.toByteArray
  }

  // ---- Files ----

  def files(sc: SparkContext, path: String, skipsFolders: Boolean = false): Seq[FileStatus] = {
    def system(of: Path) = of.getFileSystem(sc.hadoopConfiguration)
    def visible(all: Seq[FileStatus]) =
      all.filterNot(file => "_.".contains(file.getPath.getName.take(1))).sortBy(_.getPath.toString)
    def refuseArchive(name: String) = if (name.matches("(?is).*\\.(zip|tar(\\.\\w+)?|tgz|tbz2|txz)([/,].*)?"))
      gap(s"on Spark, the archive in $name cannot be read; unpack it first")
    // A link back to a folder that the walk is within is passed over.
    def below(folder: Path, above: Set[Any]): Seq[FileStatus] = {
      val identity = if (folder.toUri.getScheme == "file") new java.io.File(folder.toUri.getPath).getCanonicalPath else folder
      if (above(identity)) Nil
      else visible(system(folder).listStatus(folder).toSeq)
        .flatMap(it => if (!it.isDirectory) List(it) else if (skipsFolders) Nil else below(it.getPath, above + identity))
    }
    def contents(it: FileStatus) =
      if (it.isDirectory) below(it.getPath, Set())
      else visible(List(it)).ensuring(_.nonEmpty, s"${it.getPath} is hidden by its name; rename it")
    def literal(name: String) = {
      if (name == "-") fail("Spark cannot read standard input; put it in a file")
      Some(new Path(name)).filter(it => system(it).exists(it)).map(it => List(system(it).getFileStatus(it)))
    }
    def glob(name: String) = {
      refuseArchive(name)
      if (name.contains("**")) gap(s"on Spark, $name cannot have **; name the folder, or write */ for each level")
      val matches = visible(Option(system(new Path(name)).globStatus(new Path(name))).toSeq.flatten)
      if (matches.isEmpty) fail(s"cannot open $name: no such file") else matches
    }
    literal(path).getOrElse(path.split(",(?![^{]*})").toSeq.flatMap(name => literal(name).getOrElse(glob(name))))
      .flatMap(contents).tapEach(file => refuseArchive(file.getPath.getName))
  }

  /** The name, offset and magic of each format in formats/files/signature.c. */
  private val binaryFormats = List(
    ("Parquet", 0, "PAR1"), ("Parquet", 0, "PARE"), ("ORC", 0, "ORC"), ("Avro", 0, "Obj\u0001"), ("Arrow", 0, "ARROW1\u0000"),
    ("Hadoop SequenceFile", 0, "SEQ\u0006"), ("SQLite", 0, "SQLite format 3\u0000"), ("DuckDB", 8, "DUCK"),
    ("HDF5", 0, "\u0089HDF"), ("NumPy", 0, "\u0093NUMPY"), ("Excel xls or old Office", 0, "\u00D0\u00CF\u0011\u00E0"),
    ("PDF", 0, "%PDF-"), ("zip or Office", 0, "PK\u0003\u0004"), ("tar", 257, "ustar"), ("7z", 0, "7z\u00BC\u00AF"),
    ("RAR", 0, "Rar!\u001A"), ("gzip", 0, "\u001F\u008B"), ("compress", 0, "\u001F\u009D"), ("lzop", 0, "\u0089LZO"),
    ("lzip", 0, "LZIP\u0001"), ("lzma", 0, "]\u0000\u0000\u0080"), ("framed Snappy", 4, "sNaPpY"), ("PNG", 0, "\u0089PNG"),
    ("JPEG", 0, "\u00FF\u00D8\u00FF"), ("GIF", 0, "GIF8"), ("ELF", 0, "\u007FELF"))

  /** The lines of a file that start from `start` up to `end`. */
  final case class Piece(file: String, start: Long, end: Long, encoding: String, conf: SerializableConfiguration) {
    private def open() = {
      val in = new Path(file).getFileSystem(conf.value).open(new Path(file))
      Option(TaskContext.get).foreach(_.addTaskCompletionListener[Unit](_ => in.close()))
      in
    }

    private def head(in: InputStream) = {
      in.mark(10)
      try in.readNBytes(10).map(byte => f"$byte%02x").mkString finally in.reset()
    }

    private def inflated(in: InputStream): InputStream = head(in) match {
      case s"1f8b08$_" => new BufferedInputStream(new gzip.GzipCompressorInputStream(in, true))
      case s"28b52ffd$_" => new BufferedInputStream(new com.github.luben.zstd.ZstdInputStream(in).setLongMax(31))
      case s"04224d18$_" => new BufferedInputStream(new lz4.FramedLZ4CompressorInputStream(in, true))
      case s"fd377a585a00$_" => new BufferedInputStream(new xz.XZCompressorInputStream(in, true))
      case magic if magic.matches("425a683.(314159265359|177245385090)") =>
        new BufferedInputStream(new bzip2.BZip2CompressorInputStream(in, true))
      case magic if magic.matches("5.2a4d18.*") => inflated(skipFrame(in))
      case "" => in
      case _ => file.toLowerCase.split('.').last match {
        case "snappy" | "lz4" | "deflate" =>
          val codecs = new org.apache.hadoop.io.compress.CompressionCodecFactory(conf.value)
          new BufferedInputStream(codecs.getCodec(new Path(file.toLowerCase)).createInputStream(in))
        case "gz" | "zst" | "zstd" | "bz2" | "xz" | "z" | "lzo" | "lz" | "lzma" | "sz" | "br" =>
          fail(s"the name of $file promises compression, but its bytes are in none that spill reads")
        case _ => in
      }
    }

    private def checked(in: InputStream) = {
      in.mark(512)
      val start = try new String(in.readNBytes(512), "ISO-8859-1") finally in.reset()
      val hasControl = start.exists(c => c < ' ' && !"\t\n\r".contains(c))
      for ((format, offset, magic) <- binaryFormats if start.startsWith(magic, offset) && (hasControl || format == "PDF"))
        fail(s"$file is not text, but has the format $format")
      in
    }

    private def skipFrame(in: InputStream) = {
      in.skipNBytes(Integer.reverseBytes(ByteBuffer.wrap(in.readNBytes(8)).getInt(4)) & 0xFFFFFFFFL)
      in
    }

    private def converted(in: InputStream): InputStream = {
      val charset = head(in) match {
        case s"fffe$_" | s"feff$_" => UTF_16
        case s"efbbbf$_" => UTF_8
        case _ => if (encoding.isEmpty) UTF_8 else Charset.forName(encoding)
      }
      if (charset == UTF_8) in
      else org.apache.commons.io.input.ReaderInputStream.builder
        .setReader(new InputStreamReader(in, charset.newDecoder)).setCharset(UTF_8).get
    }

    def text: InputStream = converted(checked(inflated(new BufferedInputStream(open()))))

    /** Whether the file needs neither decompression nor conversion from another encoding. */
    def isPlain: Boolean = scala.util.Using.resource(new BufferedInputStream(open()))(in => converted(checked(inflated(in))) eq in)

    def lines: Lines =
      if (start == 0) new Lines(this, text, 0)
      else {
        val in = open()
        in.seek(start - 1)
        new Lines(this, in, start - 1).skip(1)
      }

    def whole = copy(start = 0, end = Long.MaxValue)
  }

  final class Lines(val piece: Piece, in: InputStream, var offset: Long) extends scala.collection.AbstractIterator[String] {
    private val buffer = new Array[Byte](1 << 16)
    private val line = new ByteArrayOutputStream
    private var at, filled = 0
    /** What ended the last line. */
    var ending = ""

    def hasMore: Boolean = at < filled || {
      at = 0
      filled = try in.readNBytes(buffer, 0, buffer.length) catch {
        case _: CharacterCodingException => fail(s"${piece.file} is not in that encoding; name the one that it is in")
        case e: java.io.IOException => fail(s"cannot read ${piece.file}: $e")
      }
      filled > 0
    }

    def hasNext: Boolean = offset < piece.end && hasMore

    private def accept(byte: Char) = if (hasMore && buffer(at) == byte) { at += 1; byte.toString } else ""

    def next(): String = {
      line.reset()
      while (hasMore && buffer(at) != '\n' && buffer(at) != '\r') {
        val from = at
        while (at < filled && buffer(at) != '\n' && buffer(at) != '\r') at += 1
        line.write(buffer, from, at - from)
      }
      ending = accept('\r') + accept('\n')
      val text = if (offset == 0) decode(line.toByteArray).stripPrefix("\uFEFF") else decode(line.toByteArray)
      offset += line.size + ending.length
      text
    }

    def skip(count: Int): Lines = {
      require(count >= 0, "skip cannot be negative")
      for (_ <- Iterator.range(0, count).takeWhile(_ => hasMore)) next()
      this
    }

    def rest: InputStream = new java.io.SequenceInputStream(new java.io.ByteArrayInputStream(buffer, at, filled - at), in)
    def refuse(why: String): Nothing = fail(s"${piece.file}, before byte $offset: $why")
  }

  private final class Slot[P](val index: Int, val piece: P) extends Partition

  /** An RDD with one partition for each piece. It plans the pieces when they are first needed. */
  private final class Source[P, A: ClassTag](sc: SparkContext, @transient private val plan: () => Seq[P],
                                             read: P => Iterator[A]) extends RDD[A](sc, Nil) {
    def getPartitions = plan().zipWithIndex.map { case (piece, i) => new Slot(i, piece): Partition }.toArray
    def compute(slot: Partition, task: TaskContext) = read(slot.asInstanceOf[Slot[P]].piece)
  }

  /** The pieces of each file. `least` is the number of partitions asked for, and 0 keeps every
   * file whole. */
  private def pieces(sc: SparkContext, all: Seq[FileStatus], encoding: String, least: Int): Seq[Seq[Piece]] = {
    val conf = new SerializableConfiguration(sc.hadoopConfiguration)
    val most = sc.getConf.getSizeAsBytes("spark.files.maxPartitionBytes", "128m")
    val step = (if (least > 1) all.map(_.getLen).sum / least min most else most) max 1
    for (file <- all) yield {
      val whole = Piece(file.getPath.toString, 0, Long.MaxValue, encoding, conf)
      val count = ((file.getLen + step * 9 / 10) / step).toInt
      if (least == 0 || count < 2 || !whole.isPlain) List(whole)
      else (0 until count).map(i => whole.copy(start = i * step, end = if (i + 1 < count) (i + 1) * step else whole.end))
    }
  }

  private def lines(sc: SparkContext, path: String, minPartitions: Int, encoding: String): RDD[String] =
    new Source[Piece, String](sc, () => pieces(sc, files(sc, path), encoding, minPartitions max 1).flatten, _.lines)

  private def wholeTexts(sc: SparkContext, path: String, encoding: String): RDD[(String, String)] =
    new Source[Piece, (String, String)](sc, () => pieces(sc, files(sc, path, skipsFolders = true), encoding, 0).flatten,
      piece => Iterator((piece.file, decode(piece.text.readAllBytes))))

  // ---- Rows ----

  abstract class Row(text: String) extends Serializable {
    def get(key: String, more: String*): Option[String]
    def list(key: String, more: String*): Seq[String]
    def apply(position: Int): String
    def apply(key: String, more: String*): String = get(key, more: _*).getOrElse(
      fail(s"there is no field \"${(key +: more).mkString(".")}\" in ${text.take(200)}; `get` gives an Option instead"))
    override def toString = text
    override def hashCode = text.hashCode
    protected def layout: Any = ()
    override def equals(other: Any) = other match {
      case row: Row => text == row.toString && layout == row.layout
      case _ => false
    }
  }

  // ---- CSV ----

  final val Unset = Int.MinValue
  final case class CsvOptions(sep: String, header: Boolean, skip: Int, quotes: String, ragged: Boolean, marks: Marks)

  /** How missing values and numbers are written. formats/text/notation.c reads the same numbers. */
  final case class Marks(nulls: String = "", decimalComma: Boolean = false, thousands: Boolean = false) {
    private val missing = if (nulls.isEmpty) Set[String]() else nulls.stripSuffix(",").split(",", -1).toSet
    private val (point, other) = if (decimalComma) (",", ".") else (".", ",")
    private val group = "[" + other + (if (thousands) " '\u00A0\u202F\u2019" else "") + "]"
    private val number =
      raw"[+-]?(?=[$point]?\d)(?:[1-9]\d{0,2}(?:$group\d{2,3})*$group\d{3}|\d*)(?:[$point]\d*)?(?:[eE][+-]?\d+)?".r
    def isNumber(text: String) = number.matches(text.trim)
    def read(text: String): Option[String] = Option.unless(missing(text.trim)) {
      if ((decimalComma || thousands) && isNumber(text)) text.trim.replaceAll(group, "").replace(point, ".") else text
    }
  }

  final case class Dialect(sep: Char, quotes: String, spaced: Boolean = false, names: Vector[String] = Vector(),
                           marks: Marks = Marks()) {
    private val exact = names.indices.groupBy(names)
    private val loose = names.indices.groupBy(i => loosely(names(i)))
    private def loosely(name: String) = name.trim.map(_.toLower)
    private def guesses = quotes == "auto" && sep == '\t'
    def has(name: String) = loose.contains(loosely(name))
    def column(name: String): Option[Int] = exact.get(name).orElse(loose.get(loosely(name))).map { found =>
      if (found.size > 1) fail(s"there is more than one column \"$name\"; choose one by its number") else found.head
    }

    /** The first quote from `from` that is not doubled, or -1. */
    @annotation.tailrec private def closing(text: String, from: Int): Int = {
      val at = text.indexOf('"', from)
      if (at >= 0 && text.startsWith("\"", at + 1)) closing(text, at + 2) else at
    }

    /** Gives `field` the end of each field in a line. True if the line ends within quotes. */
    def scan(line: String, startsInside: Boolean, refuse: String => Unit)(field: Int => Unit): Boolean = {
      var at = 0
      while (at <= line.length) {
        val first = if (spaced && at > 0 && line.startsWith(" ", at)) at + 1 else at
        val continues = startsInside && at == 0
        if (continues || quotes != "never" && line.startsWith("\"", first)) {
          val close = closing(line, if (continues) 0 else first + 1)
          if (close < 0 && !guesses) return true
          if (close < 0) refuse("a quote may be part of the value, or open a field of several lines; " +
                                "say which with quotes = \"never\" or \"always\"")
          else if (close + 1 == line.length || line(close + 1) == sep) at = close
          else if (!guesses) refuse("a quoted field is not closed before a separator or a line end")
        }
        at = line.indexOf(sep, at) match { case -1 => line.length; case next => next }
        field(at)
        at += 1
      }
      false
    }

    def read(in: Lines, refuse: String => Unit): CsvRow = {
      val (text, ends) = (new java.lang.StringBuilder, Array.newBuilder[Int])
      var inside = false
      do {
        if (inside) text.append(in.ending)
        val line = in.next()
        inside = scan(line, inside, refuse)(ends += text.length + _)
        text.append(line)
      } while (inside && in.hasMore)
      if (inside) refuse("a quote is never closed")
      new CsvRow(text.toString, ends.result(), this)
    }

    def value(written: String): String = {
      val field = if (spaced) written.stripPrefix(" ") else written
      if (quotes == "never" || !field.startsWith("\"") || closing(field, 1) != field.length - 1) field
      else field.substring(1, field.length - 1).replace("\"\"", "\"")
    }
  }

  final class CsvRow(text: String, ends: Array[Int], dialect: Dialect) extends Row(text) {
    def width = ends.length
    def written(i: Int) = text.substring(if (i == 0) 0 else ends(i - 1) + 1, ends(i))
    def isFilled(i: Int) = written(i).trim.nonEmpty
    def isBlank = !ends.indices.exists(isFilled)
    def get(key: String, more: String*) = if (more.nonEmpty) None else dialect.column(key).filter(_ < width).flatMap(field)
    def list(key: String, more: String*) = fail("a row of CSV has no lists; use split on the field")
    def value(i: Int) = if (i < width) dialect.value(written(i)) else ""
    private def field(i: Int) = dialect.marks.read(value(i))
    def apply(position: Int) = Option.when(position >= 0 && position < width)(position).flatMap(field)
      .getOrElse(fail(s"there is no field at index $position in ${text.take(200)}"))

    /** The row without an empty field after a trailing separator, if it then fits the header. */
    def fitted: Option[CsvRow] = {
      val names = dialect.names
      if (width == names.size + 1 && !isFilled(names.size)) Some(new CsvRow(text.take(ends(width - 2)), ends.init, dialect))
      else Option.when(width == names.size || width == names.size - 1 && names.last.trim.isEmpty)(this)
    }
    override protected def layout = dialect
  }

  /** For each column, 1 if the first row's field is like those below, -1 if it is unlike them, and otherwise 0.
   * formats/rows/sample.c gives the reasons. */
  private def likeness(rows: Seq[CsvRow]): Seq[Int] = {
    val notations = List(Marks(thousands = true), Marks(decimalComma = true, thousands = true))
    def isNumber(text: String) = notations.exists(_.isNumber(text))
    def isAddress(text: String) = text.matches("(?s)[^ @]+@[^ ]*|.*://.*")
    def hasDigit(text: String) = text.matches("(?s).*\\d.*")
    def areKin(a: String, b: String) = isAddress(a) && isAddress(b) || hasDigit(a) &&
      (a.replaceAll("\\d+", "0") == b.replaceAll("\\d+", "0") || encode(a).length == encode(b).length && encode(a).length >= 16)
    for (column <- 0 until rows.head.width) yield {
      val own = rows.head.value(column).trim
      val below = rows.filter(_.toString != rows.head.toString).map(_.value(column).trim).filter(_.nonEmpty)
      def most(holds: String => Boolean) = 2 * below.count(holds) > below.size
      if (column > 0 && own.matches("(19|20)\\d\\d") && !isNumber(rows.head.value(0)) && !most(_.matches("\\d{4}"))) -1
      else if (own.isEmpty) (if (column == 0 && most(isNumber)) -1 else 0)
      else if (rows.size == 1) (if (isNumber(own) || own.matches("\\d[-+./: \\d]*")) 1 else 0)
      else if (isNumber(own)) (if (most(isNumber)) 1 else 0)
      else if (most(areKin(own, _)) || below.count(_ == own) > (1 max below.size / 8) && !most(isNumber)) 1
      else if (most(isNumber) || most(_.matches("(?s)\\d.*")) && !hasDigit(own)) -1
      else 0
    }
  }

  /** The dialect of a file, its header, and the offset of its first row. formats/rows/header.c has the full rules. */
  private def survey(piece: Piece, options: CsvOptions): (Dialect, String, Long) = {
    val guesses = options.header && options.skip == Unset
    val isTsv = piece.file.matches("(?i).*\\.tsv(\\.(gz|zst|lz4|bz2|xz))?")
    def refuse(why: String) = fail(s"${piece.file}: $why")
    def start() = piece.whole.lines.skip(if (options.skip == Unset) 0 else options.skip)
    val declared = start().take(1).toList.collect { case s"sep=$sep" if guesses && sep.length == 1 => sep }
    val usualSeparators = if (!isTsv) ",\t;|" else if (options.header) "\t,;|" else "\t"
    val separators = (options.sep :: declared).find(_.nonEmpty).getOrElse(usualSeparators)
    def rows(dialect: Dialect) = {
      val in = start().skip(declared.size)
      val limit = in.offset + (1 << 20)
      var isSound = true
      Iterator.continually(in).takeWhile(in => in.hasMore && in.offset < limit)
        .map(in => (in.offset, dialect.read(in, _ => isSound = false), in.offset)).filterNot(_._2.isBlank).take(32)
        .zipWithIndex.takeWhile { case (_, index) => isSound || index == 0 && dialect.sep == separators.head }.map(_._1).toList
    }

    val (oneColumn, fewRows, titled, mostRows, allRows) = (0, 1, 2, 3, 4)
    val readings = for {
      sep <- separators.toList
      dialect = Dialect(sep, options.quotes, marks = options.marks)
      sample = rows(dialect) if sample.nonEmpty
    } yield {
      val (first, below) = (sample.head._2, sample.tail.map(_._2))
      def filled(row: CsvRow) = (0 until row.width).count(row.isFilled)
      val fitting = below.count { row =>
        val wider = List(row, first).maxBy(_.width)
        row.width == first.width || (row.width - first.width).abs == 1 && !wider.isFilled(wider.width - 1)
      }
      val usual = sample.groupBy(_._2.width).maxBy(it => (it._2.size, it._1))._1
      val mayBeTitle = guesses && usual > 1 &&
        (first.width < usual && fitting < below.size || below.exists(filled(_) >= 2 * filled(first)))
      val fit = if (mayBeTitle) titled else if (first.width == 1) oneColumn else if (fitting == below.size) allRows
                else if (2 * fitting >= below.size) mostRows else if (below.exists(_.width > 1)) fewRows else oneColumn
      (fit, dialect, sample)
    }
    val tabbed = readings.find(it => it._2.sep == '\t' && (if (isTsv) it._1 > oneColumn else it._1 == allRows && it._3.size > 1))
    if (tabbed.isEmpty && readings.count(it => it._1 >= mostRows && it._3.size > 1) > 1)
      refuse("more than one separator may fit; name the right one with sep=")
    def noRows = if (options.header) Long.MaxValue else start().offset
    val best = tabbed.orElse(readings.maxByOption(it => (it._1, if (it._1 == oneColumn) 0 else it._3.head._2.width)))
    best.fold((Dialect(separators.head, options.quotes, marks = options.marks), "", noRows)) {
      case (_, dialect, _) if !options.header => (dialect, "", start().offset)
      case (fit, dialect, sample) =>
        if (guesses) {
          val found = sample.map(_._2)
          val isApart = sample.size > 2 && sample(1)._1 > sample.head._3 && sample(2)._1 == sample(1)._3
          val mayHaveUnits = found.size > 3 && likeness(found.tail).sum < -1
          if (fit == titled || isApart || mayHaveUnits || found.head.toString.startsWith("# "))
            refuse("the first line may be a title; on Spark, say how many lines come before the header, even 0, with skip=")
          if (likeness(found).contains(1) && likeness(found).sum >= 0)
            refuse("the first row looks like the rows below it; use header=false if it is data, or skip=0 if it is the header")
        }
        val columns = (0 until sample.head._2.width).map(i => sample.tail.map(_._2).filter(row => i < row.width && row.isFilled(i)).map(_.written(i)))
        if (options.quotes == "auto" && columns.exists(it => it.nonEmpty && it.forall(_.matches("(?s)'.*'"))))
          refuse("a column is in single quotes, and only double ones enclose a field; use quotes=\"always\" to read them as part of the values")
        val List(names, below) = sample.map(_._2).padTo(2, null).take(2)
          .map(row => if (row == null) Nil else (1 until row.width).map(row.written).filter(_.nonEmpty))
        val spaced = dialect.copy(spaced = names.nonEmpty && names.forall(_(0) == ' ') && below.forall(" \"" contains _(0)))
        val header = rows(spaced).head
        (spaced.copy(names = Vector.tabulate(header._2.width)(header._2.value)), header._2.toString, header._3)
    }
  }

  final case class CsvPiece(piece: Piece, dialect: Dialect, header: String, rowsStart: Long, ragged: Boolean,
                            startsInside: Boolean) {
    private def lines = {
      val in = piece.lines
      while (in.offset < rowsStart && in.hasNext) in.next()
      in
    }

    private def endsInside(inside: Boolean, line: String) = dialect.scan(line, inside, _ => ())(_ => ())
    def endsInside(from: Boolean): Boolean = lines.foldLeft(from)(endsInside)

    def rows: Iterator[Row] = {
      val in = lines
      var inside = startsInside
      while (inside && in.hasNext) inside = endsInside(inside, in.next())
      Iterator.continually(in).takeWhile(_.hasNext).map(dialect.read(_, in.refuse))
        .filterNot(row => if (header.nonEmpty && (dialect.names.size max row.width) > 1) row.isBlank else row.toString.isEmpty)
        .map { row =>
          def refuse(why: String) = in.refuse(s"$why; to read such rows as they are, use ragged=true")
          if (ragged || header.isEmpty) row
          else if (row.width > 1 && row.toString.stripPrefix("\uFEFF") == header) refuse("the row repeats the header")
          else row.fitted.getOrElse(refuse(s"the row has ${row.width} fields, and the header ${dialect.names.size}"))
        }
    }
  }

  /** A first pass finds how each piece of a split file would end, if it began outside quotes and if inside. */
  private def planCsv(sc: SparkContext, all: Seq[Seq[Piece]], options: CsvOptions): Seq[CsvPiece] = {
    def inParallel[A: ClassTag, B: ClassTag](items: Seq[A])(f: A => B) =
      if (items.isEmpty) Iterator.empty else sc.parallelize(items, items.size min 1024).map(f).collect().iterator
    val surveys = inParallel(all.map(_.head))(survey(_, options))
    val planned = all.zip(surveys).map { case (file, (dialect, header, start)) =>
      file.map(CsvPiece(_, dialect, header, start, options.ragged, false))
    }
    val named = planned.map(_.head).filter(_.header.nonEmpty && options.skip == Unset)
    for (it <- named; first = named.head.dialect; names = it.dialect.names)
      if (names.size == first.names.size && 2 * names.count(first.has) <= names.size)
        fail(s"${it.piece.file} starts with another row than ${named.head.piece.file}; use header=false if those " +
             "are data, or skip=0 if each file has a header of its own")
    val ends = inParallel(planned.flatMap(_.init))(it => (it.endsInside(false), it.endsInside(true)))
    planned.flatMap { file =>
      val starts = file.init.map(_ => ends.next()).scanLeft(false)((inside, end) => if (inside) end._2 else end._1)
      file.zip(starts).map { case (piece, inside) => piece.copy(startsInside = inside) }
    }
  }

  private def csvRows(sc: SparkContext, path: String, options: CsvOptions, encoding: String): RDD[Row] = {
    if (!Set("auto", "always", "never")(options.quotes)) fail("quotes must be \"auto\", \"always\" or \"never\"")
    new Source[CsvPiece, Row](sc, () => planCsv(sc, pieces(sc, files(sc, path), encoding, 1), options), _.rows)
  }

  // ---- JSON ----

  /** The text of anything but a string is its source, without white space between tokens. */
  private final class Json(val token: JsonToken, source: String, start: Int, end: Int,
                           val members: Map[String, Json], val items: List[Json]) {
    def text: String = if (!token.isStructStart) source else {
      var quoted, escaped = false
      source.substring(start, end).filter { c =>
        val counts = quoted || c > ' '
        if (escaped) escaped = false else if (c == '\\') escaped = true else if (c == '"') quoted = !quoted
        counts
      }
    }
  }

  @transient private lazy val jsonFactory = new com.fasterxml.jackson.core.JsonFactoryBuilder()
    .enable(com.fasterxml.jackson.core.json.JsonReadFeature.ALLOW_NON_NUMERIC_NUMBERS).build.setStreamReadConstraints(
    StreamReadConstraints.builder.maxNestingDepth(1024).maxStringLength(Int.MaxValue).maxNumberLength(Int.MaxValue).build)

  private def readValue(p: JsonParser, source: String): Json = {
    def offset = p.currentTokenLocation.getCharOffset.toInt
    val (token, start) = (p.currentToken, offset)
    var members = Map.empty[String, Json]
    var items = List.empty[Json]
    if (token == JsonToken.START_OBJECT)
      while (p.nextToken() != JsonToken.END_OBJECT) members += p.currentName -> { p.nextToken(); readValue(p, source) }
    if (token == JsonToken.START_ARRAY)
      while (p.nextToken() != JsonToken.END_ARRAY) items ::= readValue(p, source)
    new Json(token, if (token.isStructStart) source else p.getText, start, offset + 1, members, items.reverse)
  }

  private final class JsonRow(text: String) extends Row(text) {
    @transient lazy val root: Json = scala.util.Using.resource(jsonFactory.createParser(text.toCharArray)) { p =>
      if (p.nextToken() != JsonToken.START_OBJECT) fail("a row must be a JSON object")
      try readValue(p, text) finally if (p.getParsingContext.inRoot && p.nextToken() != null) fail("there is text after the object")
    }
    private def follow(path: Seq[String]) = path.foldLeft(Option(root))((at, key) => at.flatMap(_.members.get(key)))
    private def find(path: Seq[String]): Option[Json] =
      follow(path).orElse(if (path.size == 1) follow(path.head.split("\\.", -1).toSeq) else None)
        .filter(_.token != JsonToken.VALUE_NULL)
    def get(key: String, more: String*) = find(key +: more).map(_.text)
    def list(key: String, more: String*) = find(key +: more).fold(List[String]()) { value =>
      if (value.token == JsonToken.START_ARRAY) value.items.map(_.text)
      else fail(s"the field ${(key +: more).mkString(".")} is not an array")
    }
    def apply(position: Int) = fail("a row of JSON has no positions")
  }

  private def jsonRow(text: String, refuse: String => Nothing): Row = {
    val row = new JsonRow(text)
    try row.root catch {
      case e: JsonProcessingException => refuse(e.getOriginalMessage)
      case e: Failure => refuse(e.getMessage)
    }
    row
  }

  private def jsonLineRows(sc: SparkContext, path: String, skip: Int, encoding: String): RDD[Row] =
    new Source[Piece, Row](sc, () => pieces(sc, files(sc, path), encoding, if (skip == 0) 2 else 0).flatten, { piece =>
      val in = piece.lines.skip(skip)
      in.filter(_.trim.nonEmpty).map(jsonRow(_, in.refuse))
    })

  /** Splits a JSON array at its top-level commas, or a sequence at the end of each object, and leaves the rest to each row's parser. */
  private def elements(piece: Piece, skip: Int): Iterator[Row] = {
    def refuse(why: String) = fail(s"${piece.file}: $why")
    val in = new BufferedInputStream(piece.lines.skip(skip).rest)
    def nextToken() = Iterator.continually(in.read()).find(byte => !" \t\r\n".contains(byte.toChar)).get
    in.mark(3)
    if (decode(in.readNBytes(3)) != "\uFEFF") in.reset()
    var last = nextToken()
    val isArray = last == '['
    Iterator.continually(last).takeWhile(before => if (isArray) before == '[' || before == ',' else before >= 0).flatMap { before =>
      val text = new ByteArrayOutputStream
      if (!isArray && before != '{') refuse("each row must be a JSON object")
      if (!isArray) text.write(before)
      var depth = text.size
      var quoted = false
      while ((isArray || depth > 0) && { last = in.read(); quoted || depth > 0 || last != ',' && last != ']' }) {
        if (last < 0) refuse("the file ends before an object or the array is closed")
        text.write(last)
        if (last == '"') quoted = !quoted
        else if (quoted && last == '\\') text.write(in.read())
        else if (!quoted) depth += (if (last == '{') 1 else if (last == '}') -1 else 0)
      }
      if (!isArray) last = nextToken()
      else if (last == ']' && nextToken() >= 0) refuse("there is text after the array")
      val source = decode(text.toByteArray).trim
      if (source.isEmpty && before == '[' && last == ']') None
      else if (!source.exists("\r\n".contains(_))) Some(jsonRow(source, refuse))
      else Some(new JsonRow(jsonRow(source, refuse).asInstanceOf[JsonRow].root.text))
    }
  }

  private def jsonRows(sc: SparkContext, path: String, skip: Int, encoding: String): RDD[Row] =
    new Source[Piece, Row](sc, () => pieces(sc, files(sc, path), encoding, 0).flatten, elements(_, skip))

  // ---- HBase. formats/remote/hbase.c says why a scan starts again, and why it checks its end. ----

  private final class Passing(why: String) extends java.io.IOException(why)

  private final class RestTable(server: String, table: String) extends Serializable {
    import org.apache.http.client.{config, methods}
    import org.apache.http.{entity, impl, util}

    private val url = server.stripSuffix("/") + "/" + java.net.URLEncoder.encode(table, UTF_8).replace("+", "%20")
    private def refuse(why: String) = fail(s"cannot scan ${url.replaceFirst("//.*@", "//")}: $why")

    /** The status, the last part of the Location, and the body. */
    def ask(method: String, resource: String, body: String = ""): (Int, String, String) = {
      val request = methods.RequestBuilder.create(method).setUri(s"$url/$resource").addHeader("Accept", "text/xml")
        .setConfig(config.RequestConfig.custom.setConnectTimeout(60000).setSocketTimeout(60000).build)
      if (body.nonEmpty) request.setEntity(new entity.StringEntity(body, entity.ContentType.create("text/xml")))
      val builder = impl.client.HttpClients.custom.disableAutomaticRetries.disableRedirectHandling
      scala.util.Using.resource(builder.build) { client =>
        val response = client.execute(request.build)
        val status = response.getStatusLine.getStatusCode
        if (Set(408, 429, 500, 502, 503, 504)(status) || Set(404, 410)(status) && resource.startsWith("scanner/"))
          throw new Passing(s"the server answered $status")
        if (status / 100 != 2) refuse(s"the server answered $status")
        (status, Option(response.getFirstHeader("Location")).fold("")(_.getValue.split('/').last),
         Option(response.getEntity).fold("")(util.EntityUtils.toString(_, UTF_8)))
      }
    }

    def retried[A](work: => A, failures: Int = 0): A =
      try work catch {
        case e: java.io.IOException if failures == 7 => refuse(s"${e.getMessage} (gave up after 8 attempts)")
        case _: java.io.IOException => Thread.sleep(100L << failures); retried(work, failures + 1)
      }

    def elements(body: String, root: String, name: String): Seq[xml.Node] =
      scala.util.Try(xml.XML.loadString(body)).filter(_.label == root)
        .getOrElse(refuse("the answer is not one of HBase's; name its REST server")) \ name

    /** Keys are in base64. Only rising starts are kept, so the ranges cover each key once. */
    def regions: Seq[(String, String)] = {
      def bytes(key: String) = java.util.Base64.getDecoder.decode(key)
      val starts = elements(retried(ask("GET", "regions"))._3, "TableInfo", "Region").map(_ \@ "startKey")
        .foldLeft(Vector(""))((kept, key) =>
          if (java.util.Arrays.compareUnsigned(bytes(key), bytes(kept.last)) > 0) kept :+ key else kept)
      starts.zip(starts.tail :+ "")
    }
  }

  private final class Scan(table: RestTable, start: String, end: String) {
    private var key = start // of the row that is not yet known to be whole
    private var cells = Vector.empty[(String, String)]
    private var scanner = ""
    private var foundRow, ended, done = false

    private def close(): Unit = {
      if (scanner.nonEmpty) scala.util.Try(table.ask("DELETE", "scanner/" + scanner))
      scanner = ""
    }

    private def quoted(base64: String) = decode(java.util.Base64.getMimeDecoder.decode(base64)).flatMap { c =>
      if (c < ' ') "\\u%04x".format(c.toInt) else if (c == '"' || c == '\\') "\\" + c else c.toString
    }.mkString("\"", "", "\"")

    private def finish(): Option[Row] = Option.when(cells.nonEmpty) {
      val members = cells.map { case (column, value) => s",${quoted(column)}:${quoted(value)}" }
      cells = Vector.empty
      ended = false
      new JsonRow(members.mkString("{\"key\":" + quoted(key), "", "}"))
    }

    /** Fetches the scanner's next page, and gives the rows that it completes. */
    private def page(): Seq[Row] = {
      if (scanner.isEmpty) {
        cells = Vector.empty
        scanner = table.ask("PUT", "scanner", s"""<Scanner batch="4096" maxVersions="1" startRow="$key" endRow="$end"/>""")._2
      }
      val (status, _, body) = table.ask("GET", "scanner/" + scanner)
      if (status == 204) {
        if (foundRow && cells.isEmpty) throw new Passing("the scanner ended too soon")
        close()
        done = ended
        ended = true
        if (done) finish().toSeq else Nil
      } else table.elements(body, "CellSet", "Row").flatMap { row =>
        val finished = if (row \@ "key" == key) None else finish()
        key = row \@ "key"
        foundRow = true
        cells ++= (row \ "Cell").map(cell => (cell \@ "column", cell.text))
        finished
      }
    }

    /** Reads pages until a row is complete. Only then does the count of retries start again. */
    private def someRows(): Seq[Row] = table.retried {
      try Iterator.continually(page()).find(_.nonEmpty || done).get catch { case e: java.io.IOException => close(); throw e }
    }

    def rows: Iterator[Row] = {
      TaskContext.get.addTaskCompletionListener[Unit](_ => close())
      Iterator.continually(()).takeWhile(_ => !done).flatMap(_ => someRows())
    }
  }

  private def hbaseRows(sc: SparkContext, url: String, name: String): RDD[Row] = {
    if (!url.matches("https?://[^?#\\s]+") || name.isEmpty) fail("hbaseTable: name the REST server, as in http://host:8080, and a table")
    val table = new RestTable(url, name)
    new Source[(String, String), Row](sc, () => table.regions, region => new Scan(table, region._1, region._2).rows)
  }
}
