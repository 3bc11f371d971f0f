package scala.collection.mutable

// These hide the immutable collections of their names, so they have a file to themselves.
type Map[K, V] = mutable.HashMap[K, V]
type Buffer[A] = mutable.ArrayBuffer[A]
type Set[A] = mutable.HashSet[A]
type StringBuilder = scala.StringBuilder

object Map {
  def apply[K, V](entries: (K, V)*): Map[K, V] = mutable.HashMap(entries: _*)
  def empty[K, V]: Map[K, V] = mutable.HashMap.empty[K, V]
}

object Buffer {
  def apply[A](items: A*): Buffer[A] = mutable.ArrayBuffer.from(items)
  def empty[A]: Buffer[A] = mutable.ArrayBuffer.empty[A]
}

object Set {
  def apply[A](items: A*): Set[A] = mutable.HashSet(items: _*)
  def empty[A]: Set[A] = mutable.HashSet.empty[A]
}
