package scala

// An Iterator that the script could tell from a list: see script/check/iterators.c. What has no
// member here reads all the rest, and is then a method of that list.
trait MutableIterator[+A] {
  def hasNext: Boolean
  def next(): A
  override def toString: String = "<iterator>"

  final def iterator: MutableIterator[A] = this
  final def isEmpty: Boolean = !hasNext
  final def nonEmpty: Boolean = hasNext
  final def nextOption(): Option[A] = if (hasNext) Some(next()) else None
  final def buffered: BufferedIterator[A] = this match {
    case it: BufferedIterator[A] => it
    case _ => new BufferedIterator[A](this)
  }

  final def foreach(f: A => Unit): Unit = while (hasNext) f(next())
  final def foldLeft[B](zero: B)(op: (B, A) => B): B = {
    var total = zero
    while (hasNext) total = op(total, next())
    total
  }
  // For an op that cannot see the Iterator, so that a partition may be read a batch at a time.
  final def $foldAll[B](zero: B)(op: (B, A) => B): B = this match {
    case partition: PartitionIterator[A] => partition.foldBatches(zero)(op)
    case _ => foldLeft(zero)(op)
  }
  final def fold(zero: A)(op: (A, A) => A): A = foldLeft(zero)(op)
  final def reduceLeft(op: (A, A) => A): A =
    if (hasNext) foldLeft(next())(op) else throw new UnsupportedOperationException("empty.reduceLeft")
  final def reduce(op: (A, A) => A): A = reduceLeft(op)
  final def sum: A = if (hasNext) $foldAll(next())(_ + _) else List[A]().sum
  final def count(p: A => Boolean): Int = foldLeft(0)((n, item) => if (p(item)) n + 1 else n)
  final def size: Int = $foldAll(0)((n, item) => n + 1)
  final def length: Int = size
  final def indexWhere(p: A => Boolean): Int = {
    var index = -1
    var found = false
    while (!found && hasNext) { index += 1; found = p(next()) }
    if (found) index else -1
  }
  final def indexOf(item: A): Int = indexWhere(_ == item)
  final def exists(p: A => Boolean): Boolean = indexWhere(p) >= 0
  final def forall(p: A => Boolean): Boolean = !exists(!p(_))
  final def contains(item: A): Boolean = exists(_ == item)
  final def find(p: A => Boolean): Option[A] = filter(p).nextOption()
  final def collectFirst[B](pf: Partial[A, B]): Option[B] = collect(pf).nextOption()

  final def map[B](f: A => B): MutableIterator[B] = {
    val source = this
    new MutableIterator[B] {
      def hasNext: Boolean = source.hasNext
      def next(): B = f(source.next())
    }
  }
  final def tapEach(f: A => Unit): MutableIterator[A] = map { item => f(item); item }
  final def filter(p: A => Boolean): MutableIterator[A] = {
    val source = this
    new LookaheadIterator[A] {
      def seek(): Unit = while (!isReady && source.hasNext) { item = source.next(); isReady = p(item) }
    }
  }
  final def withFilter(p: A => Boolean): MutableIterator[A] = filter(p)
  final def filterNot(p: A => Boolean): MutableIterator[A] = filter(!p(_))
  final def collect[B](pf: Partial[A, B]): MutableIterator[B] = flatMap(pf)
  final def flatMap[B](f: A => MutableIterator[B]): MutableIterator[B] = {
    val source = this
    new ChainIterator[B] {
      def more: Boolean = source.hasNext && { part = f(source.next()); true }
    }
  }
  final def flatten = flatMap(part => part)
  final def ++(that: => MutableIterator[A]): MutableIterator[A] = {
    val source = this
    new ChainIterator[A] {
      private var parts = 0
      def more: Boolean = parts < 2 && { parts += 1; part = if (parts == 1) source else that; true }
    }
  }
  final def concat(that: => MutableIterator[A]): MutableIterator[A] = this ++ that

  final def slice(from: Int, until: Int): MutableIterator[A] =
    new SliceIterator[A](this, from max 0, (until max 0) - (from max 0))
  final def take(n: Int): MutableIterator[A] = slice(0, n)
  final def drop(n: Int): MutableIterator[A] = slice(n, Long.MaxValue)
  final def takeWhile(p: A => Boolean): MutableIterator[A] = {
    val source = this
    new LookaheadIterator[A] {
      private var hasEnded = false
      def seek(): Unit = if (!hasEnded && source.hasNext) {
        item = source.next()
        isReady = p(item)
        hasEnded = !isReady
      }
    }
  }
  final def dropWhile(p: A => Boolean): MutableIterator[A] = {
    var drops = true
    filter { item => drops = drops && p(item); !drops }
  }
  final def zip[B](that: MutableIterator[B]): MutableIterator[(A, B)] = {
    val source = this
    new MutableIterator[(A, B)] {
      def hasNext: Boolean = source.hasNext && that.hasNext
      def next(): (A, B) = (source.next(), that.next())
    }
  }
  final def zipWithIndex: MutableIterator[(A, Int)] = {
    var index = -1
    map { item => index += 1; (item, index) }
  }
  final def scanLeft[B](zero: B)(op: (B, A) => B): MutableIterator[B] = {
    var total = zero
    MutableIterator.of(List(zero)) ++ map { item => total = op(total, item); total }
  }
  final def sliding(size: Int, step: Int = 1): MutableIterator[Seq[A]] = {
    require(size > 0 && step > 0, "a window's size and step must be positive")
    new WindowIterator[A](this, size, step)
  }
  final def grouped(size: Int): MutableIterator[Seq[A]] = sliding(size, size)

  // The list is made a part at a time, so that it can move to disk.
  def $items: Iterator[A] = {
    val first = $taken(256)
    (if (first.size < 256) first else $concatParts(i => if (i == 0) first else $taken(256))).iterator
  }
  final def $taken(most: Int): List[A] = {
    var items = new MutableArray[A](8)
    var count = 0
    while (count < most && hasNext) {
      if (count == items.length) items = items.$resized(2 * count)
      items(count) = next()
      count += 1
    }
    $arrayToList(items, count).toList
  }
  final def $knownSize: Int = -1
  final def $ended: Nothing = throw new NoSuchElementException("next on empty iterator")
}

abstract class AbstractIterator[A] extends MutableIterator[A]

object MutableIterator {
  def of[A](items: Iterable[A]): MutableIterator[A] = new ListIterator[A](items.toList)
  def continually[A](item: => A): MutableIterator[A] = new MutableIterator[A] {
    def hasNext: Boolean = true
    def next(): A = item
  }
  def iterate[A](start: A)(f: A => A): MutableIterator[A] = {
    var last = start
    var isFirst = true
    continually { if (isFirst) isFirst = false else last = f(last); last }
  }
  def unfold[A, S](start: S)(f: S => Option[(A, S)]): MutableIterator[A] = {
    var state = start
    continually(f(state)).takeWhile(_.nonEmpty).map { step => state = step.get._2; step.get._1 }
  }
}

final class ListIterator[A](list: List[A]) extends MutableIterator[A] {
  private var index = 0
  def hasNext: Boolean = index < list.size
  def next(): A = if (hasNext) { index += 1; list(index - 1) } else $ended
  def emit(): Unit =
    while (hasNext && { val (count, hasRoom) = $emitFrom(list, index); index += count; hasRoom }) {}
  override def $items: Iterator[A] = {
    val first = index
    index = list.size
    (if (first == 0) list else list.drop(first)).iterator
  }
}

// It must find its next item to know whether there is one.
abstract class LookaheadIterator[A] extends MutableIterator[A] {
  var item: A = _
  var isReady = false
  def seek(): Unit
  def hasNext: Boolean = isReady || { seek(); isReady }
  def next(): A = if (hasNext) { isReady = false; item } else $ended
}

// It gives the items of one part after another. `more` moves on to the next part, if there is one.
abstract class ChainIterator[A] extends MutableIterator[A] {
  var part: MutableIterator[A] = _
  private var isReady = false
  def more: Boolean
  def hasNext: Boolean = {
    if (!isReady) isReady = (part ne null) && part.hasNext
    while (!isReady && more) isReady = part.hasNext
    isReady
  }
  def next(): A = if (hasNext) { isReady = false; part.next() } else $ended
}

final class BufferedIterator[A](source: MutableIterator[A]) extends MutableIterator[A] {
  private var first: A = _
  private var hasFirst = false
  def head: A = { if (!hasFirst) { first = source.next(); hasFirst = true }; first }
  def headOption: Option[A] = if (hasNext) Some(head) else None
  def hasNext: Boolean = hasFirst || source.hasNext
  def next(): A = if (hasFirst) { hasFirst = false; first } else source.next()
}

final class SliceIterator[A](source: MutableIterator[A], var unwanted: Int, var left: Int)
    extends MutableIterator[A] {
  def hasNext: Boolean = {
    while (unwanted > 0 && source.hasNext) { source.next(); unwanted -= 1 }
    left > 0 && source.hasNext
  }
  def next(): A = if (hasNext) { left -= 1; source.next() } else $ended
}

final class WindowIterator[A](source: MutableIterator[A], width: Int, step: Int)
    extends LookaheadIterator[Seq[A]] {
  def seek(): Unit = {
    if (item.nonEmpty && step > width) source.$taken(step - width)
    val kept = item.drop(step)
    val more = source.$taken(width - kept.size)
    isReady = more.nonEmpty
    item = if (kept.isEmpty) more else kept ++ more
  }
}

// The records of the partition that a worker is on, from the first RDD or the second.
final class PartitionIterator[A](side: Int) extends MutableIterator[A] {
  private var index = 0
  private var rows = 0
  def hasNext: Boolean = index < rows || { index = 0; rows = $nextBatch(side); rows > 0 }
  def next(): A = if (hasNext) { index += 1; $record[A](side, index - 1) } else $ended
  def foldBatches[B](zero: B)(op: (B, A) => B): B = {
    var total = zero
    while (hasNext) {
      val rest = $records[A](side, index)
      index = rows
      for (item <- rest) total = op(total, item)
    }
    total
  }
}

object PartitionIterator {
  // Fills one batch of output, and gives the Iterator that the next call gets as `last`.
  def fill[B](last: MutableIterator[B])(first: => MutableIterator[B]): MutableIterator[B] = {
    val output = if (last eq null) first else last
    output match {
      case list: ListIterator[B] => list.emit()
      case _ => while (output.hasNext && $emit(output.next())) {}
    }
    output
  }
}
