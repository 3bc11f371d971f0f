package java.text

class ParseException(message: String, offset: Int = 0) extends Exception(message)
