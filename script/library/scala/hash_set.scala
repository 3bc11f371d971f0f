package scala.collection.mutable

// Scala's HashSet has the table of its HashMap, and so the same order.
final class HashSet[A] {
  private val table = new mutable.HashMap[A, Boolean]

  def size: Int = table.size
  def isEmpty: Boolean = table.isEmpty
  def nonEmpty: Boolean = table.nonEmpty
  def contains(item: A): Boolean = table.contains(item)
  def apply(item: A): Boolean = contains(item)
  def foreach(f: A => Unit): Unit = table.foreach(entry => f(entry._1))
  def toList: List[A] = table.keys.toList
  def toSeq: Seq[A] = toList.toSeq
  def toVector: Vector[A] = toList.toVector
  def toArray: Array[A] = toList.toArray
  def iterator: Iterator[A] = toList.iterator
  def head: A = toList.head
  def clone: HashSet[A] = new HashSet[A] ++= toList
  def mkString(separator: String = ""): String = toList.mkString(separator)
  def mkString(start: String, separator: String, end: String): String =
    toList.mkString(start, separator, end)
  override def toString: String = mkString("HashSet(", ", ", ")")
  override def hashCode: Int = table.hashCode
  override def equals(that: AnyRef): Boolean = that match {
    case other: HashSet[A] => table == other.table
    case _ => false
  }

  def add(item: A): Boolean = table.put(item, true).isEmpty
  def +=(item: A): HashSet[A] = { table(item) = true; this }
  def addOne(item: A): HashSet[A] = this += item
  def ++=(items: Iterable[A]): HashSet[A] = { for (item <- items) this += item; this }
  def addAll(items: Iterable[A]): HashSet[A] = this ++= items
  def remove(item: A): Boolean = table.remove(item).isDefined
  def -=(item: A): HashSet[A] = { remove(item); this }
  def --=(items: Iterable[A]): HashSet[A] = { for (item <- items) remove(item); this }
  def clear(): Unit = table.clear()

  def $sizedFor(count: Int): HashSet[A] = { table.$sizedFor(count); this }
  // A Set, so that `map` and `++` drop what is there twice.
  def $items: Set[A] = toList.toSet
}

object HashSet {
  def apply[A](items: A*): HashSet[A] = new HashSet[A].$sizedFor(items.size) ++= items
  def empty[A]: HashSet[A] = new HashSet[A]
  def from[A](items: Iterable[A]): HashSet[A] = new HashSet[A] ++= items
}
