package scala

// Mutable sequences with equal items are equal, whatever their classes. So are mutable maps.
trait MutableSeq[A] {
  def length: Int
  def apply(index: Int): A
  def $items: Seq[A]
  override def hashCode: Int = this.$items.##
  override def equals(that: AnyRef): Boolean = that match {
    case other: MutableSeq[A] =>
      length == other.length && (0 until length).forall(i => this(i) == other(i))
    case _ => false
  }
}

trait MutableMap[K, V] {
  def size: Int
  def contains(key: K): Boolean
  def apply(key: K): V
  def toList: List[(K, V)]
  override def hashCode: Int = toList.foldLeft(0)(_ ^ _._1.##)
  override def equals(that: AnyRef): Boolean = that match {
    case other: MutableMap[K, V] =>
      size == other.size && toList.forall(e => other.contains(e._1) && other(e._1) == e._2)
    case _ => false
  }
}
