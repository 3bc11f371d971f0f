package java.time

class DateTimeException(message: String = null, cause: Throwable = null)
    extends RuntimeException(message, cause)
