package scala

// An Array of a type that the script changes. Its objects hold their items themselves.
final class MutableArray[A](count: Int) {
  def length: Int = $length(this)
  def size: Int = $length(this)
  def isEmpty: Boolean = length == 0
  def nonEmpty: Boolean = length != 0
  def indices: Range = 0 until length
  def apply(index: Int): A = $item(this, index)
  def update(index: Int, item: A): Unit = $setItem(this, index, item)
  def foreach(f: A => Unit): Unit = for (i <- indices) f($item(this, i))
  def clone: MutableArray[A] = $resized(length)
  override def toString: String = $items.toString

  def $items: Array[A] = $arrayToList(this, length)
  def $resized(length: Int): MutableArray[A] = {
    val copy = new MutableArray[A](length)
    $copyItems(this, 0, copy, 0, length min size)
    copy
  }
}

object MutableArray {
  def of[A](items: Iterable[A]): MutableArray[A] = {
    val array = new MutableArray[A](items.size)
    var count = 0
    for (item <- items) { array(count) = item; count += 1 }
    array
  }
}

// An Iterator of a type that the script calls `next` on, or extends.
trait MutableIterator[+A] {
  def hasNext: Boolean
  def next(): A
  final def isEmpty: Boolean = !hasNext
  final def nonEmpty: Boolean = hasNext
  final def foreach(f: A => Unit): Unit = while (hasNext) f(next())
  final def take(n: Int): Iterator[A] = $taken(n)

  def $items: Iterator[A] = $taken(Int.MaxValue)
  def $taken(most: Int): Iterator[A] = {
    var items = new MutableArray[A](8)
    var count = 0
    while (count < most && hasNext) {
      if (count == items.length) items = items.$resized(2 * count)
      items(count) = next()
      count += 1
    }
    $arrayToList(items, count).iterator
  }
}

object MutableIterator {
  def of[A](items: Iterable[A]): MutableIterator[A] = new ListIterator[A](items.toList)
}

final class ListIterator[A](list: List[A]) extends MutableIterator[A] {
  private var index = 0
  def hasNext: Boolean = index < list.size
  def next(): A = {
    if (!hasNext) throw new NoSuchElementException("next on empty iterator")
    index += 1
    list(index - 1)
  }
  override def $items: Iterator[A] = {
    val first = index
    index = list.size
    (if (first == 0) list else list.drop(first)).iterator
  }
}
