package scala.collection.mutable

// It has no `map`, which would have to drop repeats as a Set does and yet keep the order.
final class LinkedKeySet[K](val toList: List[K]) {
  def size: Int = toList.size
  def foreach(f: K => Unit): Unit = toList.foreach(f)
  def toSeq: Seq[K] = toList.toSeq
  def toArray: Array[K] = toList.toArray
  def toSet: Set[K] = toList.toSet
  def mkString(separator: String = ""): String = toList.mkString(separator)
}

// Each value is kept with the number of its key's insertion, by which the entries are sorted.
final class LinkedHashMap[K, V] extends MutableMap[K, V] {
  private val table = new mutable.HashMap[K, (Long, V)]
  private var insertions = 0L

  def size: Int = table.size
  def isEmpty: Boolean = table.isEmpty
  def nonEmpty: Boolean = table.nonEmpty
  def contains(key: K): Boolean = table.contains(key)
  def get(key: K): Option[V] = table.get(key).map(_._2)
  def getOrElse(key: K, otherwise: => V): V = if (contains(key)) apply(key) else otherwise
  def apply(key: K): V = table(key)._2
  def keys: LinkedKeySet[K] = new LinkedKeySet(toList.map(_._1))
  def values: Iterable[V] = toList.map(_._2)
  def foreach(f: ((K, V)) => Unit): Unit = toList.foreach(f)
  def toList: List[(K, V)] = table.toList.sortBy(_._2._1).map(e => (e._1, e._2._2))
  def toSeq: Seq[(K, V)] = toList.toSeq
  def toArray: Array[(K, V)] = toList.toArray
  def toMap: Map[K, V] = toList.toMap
  def iterator: Iterator[(K, V)] = toList.iterator
  def head: (K, V) = toList.head
  def last: (K, V) = toList.last
  def mkString(separator: String = ""): String = mkString("", separator, "")
  def mkString(start: String, separator: String, end: String): String =
    toList.map(e => s"${e._1} -> ${e._2}").mkString(start, separator, end)
  override def toString: String = mkString("LinkedHashMap(", ", ", ")")

  def update(key: K, value: V): Unit = {
    insertions += 1
    table(key) = (table.get(key).fold(insertions)(_._1), value)
  }
  def put(key: K, value: V): Option[V] = { val old = get(key); update(key, value); old }
  def getOrElseUpdate(key: K, value: => V): V =
    getOrElse(key, { val made = value; update(key, made); made })
  def +=(entry: (K, V)): LinkedHashMap[K, V] = { update(entry._1, entry._2); this }
  def ++=(entries: Iterable[(K, V)]): LinkedHashMap[K, V] = { for (e <- entries) this += e; this }
  def remove(key: K): Option[V] = table.remove(key).map(_._2)
  def -=(key: K): LinkedHashMap[K, V] = { remove(key); this }
  def clear(): Unit = table.clear()
}

object LinkedHashMap {
  def apply[K, V](entries: (K, V)*): LinkedHashMap[K, V] = new LinkedHashMap[K, V] ++= entries
  def empty[K, V]: LinkedHashMap[K, V] = new LinkedHashMap[K, V]
}
