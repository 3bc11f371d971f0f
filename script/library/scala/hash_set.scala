package scala.collection.mutable

// Scala's HashSet has the table of its HashMap, and so the same order.
final class HashSet[A] extends UnsortedCollection[A] {
  private val table = new mutable.HashMap[A, Boolean]

  def size: Int = table.size
  def isEmpty: Boolean = table.isEmpty
  def nonEmpty: Boolean = table.nonEmpty
  def contains(item: A): Boolean = table.contains(item)
  def apply(item: A): Boolean = contains(item)
  def foreach(f: A => Unit): Unit = table.foreach(entry => f(entry._1))
  def toList: List[A] = table.toList.map(_._1)
  def clone: HashSet[A] = new HashSet[A] ++= this
  def union(that: Set[A]): HashSet[A] = this ++ that
  def |(that: Set[A]): HashSet[A] = union(that)
  def intersect(that: Set[A]): HashSet[A] = filter(that(_))
  def &(that: Set[A]): HashSet[A] = intersect(that)
  def diff(that: Set[A]): HashSet[A] = filterNot(that(_))
  override def toString: String = mkString("HashSet(", ", ", ")")
  override def hashCode: Int = table.hashCode
  override def equals(that: AnyRef): Boolean = that match {
    case other: HashSet[A] => table == other.table
    case _ => false
  }

  def add(item: A): Boolean = { val before = size; table(item) = true; size > before }
  def +=(item: A): HashSet[A] = { table(item) = true; this }
  def ++=(other: HashSet[A]): HashSet[A] = {
    table.$reserve(other.size)
    for (item <- other) table.$addWithoutGrowing(item, true)
    this
  }
  def ++=[C](items: C): HashSet[A] = {
    table.$reserve(items.$knownSize)
    for (item <- items) this += item
    this
  }
  def filterInPlace(p: A => Boolean): HashSet[A] = $keep(p)
  def remove(item: A): Boolean = table.remove(item).isDefined
  def -=(item: A): HashSet[A] = { remove(item); this }
  def clear(): Unit = table.clear()

  def $sizedFor(count: Int): HashSet[A] = { table.$sizedFor(count); this }
  def $like[B](items: List[B]): HashSet[B] = new HashSet[B] ++= items
  def $mapped[B](items: List[B]): HashSet[B] = $like(items)
  def $items: Set[A] = toList.toSet
}

object HashSet {
  def apply[A](items: A*): HashSet[A] = new HashSet[A].$sizedFor(items.size) ++= items
  def empty[A]: HashSet[A] = new HashSet[A]
  def from[A](items: Iterable[A]): HashSet[A] = new HashSet[A] ++= items.toList
}
