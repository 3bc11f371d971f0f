package scala

// What the hash maps and sets keep their entries in. script/vm/hash_table.h describes these fields,
// and depends on their order. Keys are compared here, as only the script knows how.
final class $HashTable[K, V](var buckets: Int) {
  var size = 0
  private var entries = 0L

  def hashOf(key: K): Int = { $prefetchKeys(this, key); key.## }
  // Gives the address of the key's entry, or 0.
  def find(key: K, hash: Int): Long = {
    var found = (-1, 0L)
    while ({ found = $probe(this, hash, found._1); found._2 != 0 && at(found._2)._2 != key }) {}
    found._2
  }
  def at(entry: Long): (Int, K, V) = $entryAt[(Int, K, V)](entry)
  def contains(key: K): Boolean = find(key, hashOf(key)) != 0
  def get(key: K): Option[V] = getOr[Option[V]](key, None)(Some(_))
  def getOr[R](key: K, otherwise: => R)(found: V => R): R = {
    val entry = find(key, hashOf(key))
    if (entry == 0) otherwise else found(at(entry)._3)
  }
  def toList: List[(K, V)] = $listEntries[(K, V)](this)
  def foreach(f: ((K, V)) => Unit): Unit = for (entry <- $orderEntries(this)) {
    val (hash, key, value) = at(entry)
    if (hash != Long.MinValue) f((key, value))
  }

  def update(key: K, value: V): Unit = {
    val hash = hashOf(key)
    val entry = find(key, hash)
    if (entry == 0) $addEntry(this, hash, key, value) else $setValue(this, entry, value)
  }
  def remove(key: K): Option[V] = {
    val entry = find(key, hashOf(key))
    if (entry == 0) None else { val value = at(entry)._3; $removeEntry(this, entry); Some(value) }
  }
}
