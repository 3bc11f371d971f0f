package java.time.format

class DateTimeParseException(message: String) extends java.time.DateTimeException(message)
