package scala

// What the hash maps and sets keep their entries in. script/vm/hash_table.h describes these fields,
// and depends on their order. Keys are compared here, as only the script knows how.
final class $HashTable[K, V](var buckets: Int) {
  private var entries = new MutableArray[(Int, K, V)](0)
  var size = 0
  private var end = 0
  private var slots = 0L

  def hashOf(key: K): Int = { $prefetchKeys(this, key); key.## }
  // Gives a cursor, which is negative if there is no such key.
  def find(key: K, hash: Int): Int = {
    var cursor = -1
    while ({ cursor = $probe(this, hash, cursor); cursor >= 0 && entryAt(cursor)._2 != key }) {}
    cursor
  }
  def entryAt(cursor: Int): (Int, K, V) = entries((cursor & 0xFFFFFFFFL).toInt)
  def contains(key: K): Boolean = find(key, hashOf(key)) >= 0
  def get(key: K): Option[V] = getOr[Option[V]](key, None)(Some(_))
  def getOr[R](key: K, otherwise: => R)(found: V => R): R = {
    val cursor = find(key, hashOf(key))
    if (cursor < 0) otherwise else found(entryAt(cursor)._3)
  }
  def toList: List[(K, V)] = $listEntries[(K, V)](this)
  def foreach(f: ((K, V)) => Unit): Unit = {
    val present = entries
    val order = new MutableArray[Int](size)
    $orderEntries(this, order)
    for (index <- order) {
      val entry = present(index)
      if (entry._1 != Long.MinValue) f((entry._2, entry._3))
    }
  }

  def update(key: K, value: V): Unit = {
    val hash = hashOf(key)
    val cursor = find(key, hash)
    if (cursor < 0) $addEntry(this, hash, key, value) else $setValue(this, cursor, value)
  }
  def remove(key: K): Option[V] = {
    val cursor = find(key, hashOf(key))
    if (cursor < 0) None else { val value = entryAt(cursor)._3; $removeEntry(this, cursor); Some(value) }
  }
}
