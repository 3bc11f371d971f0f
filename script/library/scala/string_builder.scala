package scala

// What is appended is kept in pieces, and joined only when the text is read.
final class StringBuilder(initial: String = "") {
  private val pieces = mutable.ArrayBuffer(initial)
  private var count = initial.length

  def length: Int = count
  def size: Int = count
  def isEmpty: Boolean = count == 0
  def nonEmpty: Boolean = count != 0
  def apply(index: Int): Char = result()(index)
  def charAt(index: Int): Char = apply(index)
  def indexOf(text: String): Int = result().indexOf(text)
  def substring(start: Int): String = result().substring(start)
  def substring(start: Int, end: Int): String = result().substring(start, end)
  def reverse: StringBuilder = new StringBuilder(result().reverse)
  def dropRight(n: Int): StringBuilder = new StringBuilder(result().dropRight(n))
  def mkString: String = result()
  def result(): String = { if (pieces.length > 1) replaceWith(pieces.mkString); pieces(0) }
  override def toString: String = result()
  override def equals(that: AnyRef): Boolean = that match {
    case other: StringBuilder => result() == other.result()
    case _ => false
  }

  def append[A](value: A): StringBuilder = this ++= s"$value"
  def +=(char: Char): StringBuilder = append(char)
  def ++=(text: String): StringBuilder = { pieces += text; count += text.length; this }
  def insert[A](index: Int, value: A): StringBuilder =
    replaceWith(substring(0, index) + value + substring(index))
  def deleteCharAt(index: Int): StringBuilder = replaceWith(substring(0, index) + substring(index + 1))
  def setLength(length: Int): Unit =
    replaceWith(substring(0, length min count).padTo(length, 0.toChar))
  def clear(): Unit = replaceWith("")

  private def replaceWith(text: String): StringBuilder = { pieces.clear(); count = 0; this ++= text }
}
