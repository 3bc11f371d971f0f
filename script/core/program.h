/* script/core/program.h: the parts of the IR that are not nodes: routines, classes and virtual
 * methods.
 *
 * Everything here has concrete types: a generic def or class is checked again for each set of type
 * arguments. The lists only grow, and never while workers run.
 */
#ifndef SPILL_SCRIPT_CORE_PROGRAM_H
#define SPILL_SCRIPT_CORE_PROGRAM_H

#include "script/core/node.h"

/* A function that is called, and not inlined. */
typedef struct sp_routine {
    sp_node *lambda; /* NULL while its body is being checked */
    const sp_ty *result;
    /* Set for a method, whose first parameter is the object. A method finds the variables that it
     * uses from outside in that object. Any other routine is passed them after its arguments. */
    struct sp_class *owner;
    sp_variables free;
    struct sp_code *code;
} sp_routine;

typedef struct sp_field {
    const char *name;
    const sp_ty *type;
    size_t offset; /* in words, from the object's start */
} sp_field;

/* A class with its type arguments. An object is a header, its fields, and then its captures. */
typedef struct sp_class {
    const sp_ty *type;
    uint32_t index;   /* in the program's list */
    uint64_t serial;  /* stands for it in stored objects, and is the same in every run */
    bool is_array;    /* its objects are a header, a length and the items */
    bool is_laid_out; /* code that makes its objects has been compiled */
    bool is_made;     /* some node makes its objects */
    SP_LIST_OF(sp_field) fields;
    size_t field_words;    /* with the header */
    sp_variables captures; /* the local variables that its methods use */
} sp_class;

/* A method that is chosen by its receiver's class. */
typedef struct sp_virtual {
    SP_LIST_OF(sp_routine) targets; /* by the class's index; NULL where it does not apply */
} sp_virtual;

typedef struct sp_program {
    SP_LIST_OF(sp_routine) routines;
    size_t compiled; /* how many of them have their code */
    SP_LIST_OF(sp_class) classes;
    bool has_rdds_in_objects;
} sp_program;

#endif
