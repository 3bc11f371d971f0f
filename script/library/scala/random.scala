package scala.util

// With a seed, this is the generator that java.util.Random specifies. Without one it keeps no
// state, so functions on the data may share it.
final class Random(seed: Long*) {
  private var isSeeded = false
  private var state = 0L
  private var spareGaussian: Option[Double] = None
  for (value <- seed) setSeed(value)

  def setSeed(value: Long): Unit = {
    state = (value ^ 0x5DEECE66DL) & 0xFFFFFFFFFFFFL
    isSeeded = true
    spareGaussian = None
  }
  def nextBoolean(): Boolean = nextBits(1) != 0
  def nextInt(): Int = nextBits(32) << 32 >> 32
  def nextInt(bound: Int): Int = {
    if (bound <= 0) throw new IllegalArgumentException("bound must be positive")
    require(bound <= Int.MaxValue, "the bound must fit in 32 bits")
    var bits = nextBits(31)
    if ((bound & bound - 1) == 0) bound * bits >> 31
    else { while (bits - bits % bound + bound - 1 > Int.MaxValue) bits = nextBits(31); bits % bound }
  }
  def nextLong(): Long = {
    val high = nextInt()
    val low = nextInt()
    high + (low >> 63) << 32 | low & 0xFFFFFFFFL
  }
  def nextFloat(): Float = nextBits(24) / 16777216f
  def nextDouble(): Double = { val high = nextBits(26); ((high << 27) + nextBits(27)) / 9007199254740992.0 }
  def nextGaussian(): Double =
    if (!isSeeded) Random.nextGaussian
    else if (spareGaussian.isDefined) { val spare = spareGaussian.get; spareGaussian = None; spare }
    else {
      var x = 0.0
      var y = 0.0
      var square = 0.0
      while (square >= 1 || square == 0) {
        x = 2 * nextDouble() - 1
        y = 2 * nextDouble() - 1
        square = x * x + y * y
      }
      val scale = math.sqrt(-2 * math.log(square) / square)
      spareGaussian = Some(y * scale)
      x * scale
    }
  def nextBytes(bytes: MutableArray[Byte]): Unit = {
    var bits = 0
    for (i <- bytes.indices) { bits = if (i % 4 == 0) nextInt() else bits >> 8; bytes(i) = bits.toByte }
  }
  def nextPrintableChar(): Char = (nextInt(94) + 33).toChar
  def between(from: Int, until: Int): Int = from + nextInt(until - from)
  def shuffle[A](items: Iterable[A]): List[A] = {
    val all = MutableArray.of(items)
    for (last <- all.length - 1 to 1 by -1) {
      val other = nextInt(last + 1)
      val item = all(last)
      all(last) = all(other)
      all(other) = item
    }
    all.toList
  }

  // The state is multiplied in halves, since an overflow is an error.
  private def nextBits(count: Int): Int =
    if (!isSeeded) Random.nextLong >>> 64 - count
    else {
      val high = (state >> 24) * 0x5DEECE66DL << 24 & 0xFFFFFFFFFFFFL
      state = high + (state & 0xFFFFFF) * 0x5DEECE66DL + 11 & 0xFFFFFFFFFFFFL
      state >> 48 - count
    }
}
