package scala

// What every class extends. It has no address to show or hash, as that would differ in each run.
trait AnyRef {
  def toString: String = $className(this)
  def equals(that: AnyRef): Boolean = $same(this, that)
  def hashCode: Int = 0

  final def ==(that: AnyRef): Boolean =
    if ($same(that, null) || $same(this, null)) $same(this, that) else equals(that)
  final def !=(that: AnyRef): Boolean = !(this == that)
  final def eq(that: AnyRef): Boolean = $same(this, that)
  final def ne(that: AnyRef): Boolean = !$same(this, that)
  final def ## : Int = if ($same(this, null)) 0 else hashCode
  final def $text: String = if ($same(this, null)) "null" else this.$toString
}

// A function that is kept in a value is an object of one of these.
trait Function0[+R] { def apply(): R }
trait Function1[A, +R] {
  def apply(a: A): R
  final def andThen[S](g: R => S): A => S = (a: A) => g(apply(a))
  final def compose[Z](g: Z => A): Z => R = (z: Z) => apply(g(z))
}
trait Function2[A, B, +R] { def apply(a: A, b: B): R }
trait Function3[A, B, C, +R] { def apply(a: A, b: B, c: C): R }
trait Function4[A, B, C, D, +R] { def apply(a: A, b: B, c: C, d: D): R }

// A lazy val. A worker may not change one of the driver's, so it computes that each time.
final class Lazy[A] {
  private var isKnown = false
  private var known: A = _
  def value(make: => A): A =
    if (isKnown) known
    else {
      val made = make
      if ($isChangeable(this)) { known = made; isKnown = true }
      made
    }
}

// MurmurHash3 on 32 bits, as Scala hashes tuples and case classes.
object Murmur {
  def times(a: Int, b: Int): Int = (a << 32 >> 32) * b & 0xFFFFFFFFL
  def rotate(a: Int, bits: Int): Int = (a << bits | a >> (32 - bits)) & 0xFFFFFFFFL
  def mix(hash: Int, data: Int): Int = {
    val scrambled = times(rotate(times(data, 0xcc9e2d51), 15), 0x1b873593)
    (rotate((hash ^ scrambled) & 0xFFFFFFFFL, 13) * 5 + 0xe6546b64) << 32 >> 32
  }
  def finish(hash: Int, length: Int): Int = {
    val a = (hash ^ length) & 0xFFFFFFFFL
    val b = times(a ^ a >> 16, 0x85ebca6b)
    val c = times(b ^ b >> 13, 0xc2b2ae35)
    (c ^ c >> 16) << 32 >> 32
  }
}
