package scala.collection.mutable

final class LinkedHashMap[K, V] extends MutableMap[K, V] {
  private var table = new $HashTable[K, V](0)

  def size: Int = table.size
  def isEmpty: Boolean = size == 0
  def nonEmpty: Boolean = size != 0
  def contains(key: K): Boolean = table.contains(key)
  def get(key: K): Option[V] = table.get(key)
  def getOrElse(key: K, otherwise: => V): V = table.getOr[V](key, otherwise)(value => value)
  def apply(key: K): V = getOrElse(key, throw new NoSuchElementException("key not found: " + key))
  def keys: KeySet[K] = new KeySet(toList.map(_._1))
  def foreach(f: ((K, V)) => Unit): Unit = toList.foreach(f)
  def toList: List[(K, V)] = table.toList
  def clone: LinkedHashMap[K, V] = $like(toList)
  def $like[L, W](entries: List[(L, W)]): LinkedHashMap[L, W] = new LinkedHashMap[L, W] ++= entries
  override def toString: String = mkString("LinkedHashMap(", ", ", ")")

  def update(key: K, value: V): Unit = table(key) = value
  def ++=[C](entries: C): LinkedHashMap[K, V] = { for (e <- entries) this += e; this }
  def remove(key: K): Option[V] = table.remove(key)
  def clear(): Unit = table = new $HashTable[K, V](0)
}

object LinkedHashMap {
  def apply[K, V](entries: (K, V)*): LinkedHashMap[K, V] = new LinkedHashMap[K, V] ++= entries
  def from[K, V](entries: Iterable[(K, V)]): LinkedHashMap[K, V] = new LinkedHashMap[K, V] ++= entries
  def empty[K, V]: LinkedHashMap[K, V] = new LinkedHashMap[K, V]
}
