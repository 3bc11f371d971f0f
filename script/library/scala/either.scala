package scala

sealed abstract class Either[+A, +B] {
  final def fold[C](onLeft: A => C, onRight: B => C): C = this match {
    case Left(a) => onLeft(a)
    case Right(b) => onRight(b)
  }
  final def isLeft: Boolean = fold(a => true, b => false)
  final def isRight: Boolean = !isLeft
  final def getOrElse(default: => B): B = fold(a => default, b => b)
  final def toOption: Option[B] = this match { case Right(b) => Some(b); case _ => None }
  final def toSeq: Seq[B] = toOption.toSeq
  final def swap: Either[B, A] = this match {
    case Left(a) => Right[B, A](a)
    case Right(b) => Left[B, A](b)
  }
  final def map[C](f: B => C): Either[A, C] = flatMap(b => Right[A, C](f(b)))
  final def flatMap[C](f: B => Either[A, C]): Either[A, C] = this match {
    case Left(a) => Left[A, C](a)
    case Right(b) => f(b)
  }
  final def foreach(f: B => Unit): Unit = fold(a => (), f)
  final def exists(p: B => Boolean): Boolean = fold(a => false, p)
  final def forall(p: B => Boolean): Boolean = fold(a => true, p)
  final def contains(item: B): Boolean = exists(_ == item)
}

final case class Left[+A, +B](value: A) extends Either[A, B]
final case class Right[+A, +B](value: B) extends Either[A, B]
