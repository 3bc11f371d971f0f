package scala.collection.mutable

// Its number of buckets grows when Scala's does, so the entries come in the same order.
final class HashMap[K, V] extends MutableMap[K, V] {
  private var table = new $HashTable[K, V](16)
  private var default: K => V = _

  def size: Int = table.size
  def isEmpty: Boolean = size == 0
  def nonEmpty: Boolean = size != 0
  def contains(key: K): Boolean = table.contains(key)
  def get(key: K): Option[V] = table.get(key)
  def getOrElse(key: K, otherwise: => V): V = table.getOr[V](key, otherwise)(value => value)
  def apply(key: K): V = getOrElse(key, missing(key))
  def foreach(f: ((K, V)) => Unit): Unit = table.foreach(f)
  def keys: KeySet[K] = new KeySet(toList.map(_._1))
  def toList: List[(K, V)] = table.toList
  def clone: HashMap[K, V] = new HashMap[K, V] ++= this
  override def toString: String = mkString("HashMap(", ", ", ")")

  def update(key: K, value: V): Unit = {
    if (size + 1 >= (table.buckets * 3 >> 2)) table.buckets *= 2
    table(key) = value
  }
  def ++=[C](entries: C): HashMap[K, V] = {
    $reserve(entries.$knownSize)
    for (entry <- entries) this += entry
    this
  }
  def remove(key: K): Option[V] = table.remove(key)
  def clear(): Unit = table = new $HashTable[K, V](table.buckets)
  def withDefault(f: K => V): HashMap[K, V] = { default = f; this }
  def withDefaultValue(value: V): HashMap[K, V] = withDefault(key => value)

  // Gives an empty map the buckets that Scala's has when it is made from this many arguments.
  def $sizedFor(count: Int): HashMap[K, V] = {
    if (count > 0) { table.buckets = 8; $reserve(count) }
    this
  }
  def $reserve(count: Int): Unit = while (table.buckets < (count + 1) * 4 / 3) table.buckets *= 2
  def $addWithoutGrowing(key: K, value: V): Unit = table(key) = value
  def $like[L, W](entries: List[(L, W)]): HashMap[L, W] = new HashMap[L, W] ++= entries
  private def missing(key: K): V =
    if (default ne null) default(key) else throw new NoSuchElementException("key not found: " + key)
}

object HashMap {
  def apply[K, V](entries: (K, V)*): HashMap[K, V] =
    new HashMap[K, V].$sizedFor(entries.size) ++= entries
  def empty[K, V]: HashMap[K, V] = new HashMap[K, V]
  def from[K, V](entries: Iterable[(K, V)]): HashMap[K, V] = new HashMap[K, V] ++= entries.toList
}
