package java.util

type Random = scala.util.Random
