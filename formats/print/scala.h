/* formats/print/scala.h: values as Scala's toString prints them, such as (a,List(1, 2),None). */
#ifndef SPILL_FORMATS_PRINT_SCALA_H
#define SPILL_FORMATS_PRINT_SCALA_H

#include "formats/print/printer.h"

/* Appends one value, and no line end. */
sp_print_fn sp_print_scala;

#endif
