/* engine/graph/operator.h: the interface that every operator implements. Start here to write one.
 *
 * An operator is a constant table of methods, and has no state of its own. State lives in three
 * objects, each shorter-lived than the one before:
 *
 *     spill_ds    (dataset.h)            the result of one call, such as a filter
 *     sp_step     (step.h)               that dataset's part in one job
 *     sp_stream   (partition/stream.h)   one worker's reader of that step, in one stage
 *
 * The operator's public function checks its arguments and calls sp_dataset_make, which computes
 * nothing. Later an action starts a job, which takes the datasets of its lineage through four
 * phases. Each phase is over for all of them before the next starts, except that a prepare may run
 * a stage, which opens the steps before it.
 *
 *     analyse   inputs first      Work out the partitions, size and fingerprint. This happens once
 *                                 for a dataset, however many jobs use it.
 *     plan      consumers first   Given what its consumers need, say what the step needs of its
 *                                 inputs. An input of which nothing is needed is not computed.
 *     prepare   inputs first      Run the stages that must finish before the step can be read, such
 *                                 as a shuffle, and count the step's pieces.
 *     open      on each worker    Return a stream that yields the batches of any piece.
 *
 * Only open and the stream's methods run on workers, several at once, so they must not change the
 * step or the dataset without a lock or an atomic. partition_of and must_read are called there too.
 * All the others run on the driver. A method that fails returns false or NULL, and leaves the cause
 * in its env.
 *
 * Every method has a default that suits a narrow operator: one with a single input, which turns
 * each piece of that input into one piece of output. Such an operator needs only open, and analyse
 * if it has arguments:
 *
 *     static const sp_operator op = {.analyse = analyse, .open = open_stream};
 *     sp_definition definition = {&op, "name", type, {input}, .args = &args};
 *     return sp_dataset_make(input->ctx, definition, sizeof args);
 *
 * ops/narrow/filter.c is one to copy from, and ops/wide/aggregate.c is one that shuffles. No state
 * may pass from one piece to the next; ops/position/glom.c shows how to read whole partitions.
 *
 * Two rules keep the engine's promises. Put everything that the result depends on into the
 * fingerprint, or a later run may reuse a stale answer. And if the stream fills a table or a
 * buffer, add its request to step->demand in prepare and keep within its grant (budget.h).
 */
#ifndef SPILL_ENGINE_GRAPH_OPERATOR_H
#define SPILL_ENGINE_GRAPH_OPERATOR_H

#include "base/buffer.h"
#include "formats/typed/source.h"
#include "partition/stream.h"

/* What a step's consumers need of it, as flags in step->needs and step->input_needs. */
enum {
    /* Its rows are read. */
    SP_READ = 1,
    /* Each record must be in its own partition, and in the same piece whatever the memory and
     * threads. Without this, a shuffle may put records wherever is fastest. */
    SP_FIXED_PIECES = 2,
    /* Pieces may be skipped, or read long after one another. */
    SP_RANDOM_ACCESS = 4,
    /* The consumer cannot start again after meeting damage, as when it writes to a pipe. So what an
     * earlier run stored must be checked before it is read. */
    SP_CHECKED = 8,
    /* The step is read to its end, except for the pieces that a resumed stage has already. The
     * planner adds this wherever SP_RANDOM_ACCESS is absent. */
    SP_RESUMABLE = 16,
    /* The rows, read piece after piece, must come in the same order whatever the memory and
     * threads. A shuffle then gives them in the order of their keys' hashes. The planner adds this
     * to SP_FIXED_PIECES. */
    SP_FIXED_ORDER = 32,
    /* For an action only: it looks at no field of the rows. */
    SP_NO_FIELDS = 64,
    /* In an incremental run the consumer sees to what is kept of each file
     * (engine/run/contribute.h). This is not passed on to the input. */
    SP_CONTRIBUTES = 128,
};

/* The part of a file that one of a source's pieces reads. */
typedef struct sp_file_piece {
    const struct sp_input *input;
    uint64_t start; /* in any unit */
    uint64_t end;
    /* A hash of whatever decides the rows, apart from the file and the source's options. */
    uint64_t reading;
    struct sp_reject_source *rejects; /* NULL unless bad rows are set aside */
} sp_file_piece;

typedef struct sp_step sp_step;

typedef struct sp_operator {
    /* NULL, unless this operator implements a mark such as persist (see sp_marks). Then it is the
     * name of its steps. */
    const char *mark;
    /* It regroups rows by hash, so their order means nothing, and a large output to one file need
     * not keep it. A sort sets `orders` instead. */
    bool shuffles;
    /* Its output's order means something even if its inputs' does not. Ignored if it shuffles.
     */
    bool orders;
    /* spill_with_partitions may be applied to its datasets. */
    bool takes_partitions;
    /* Each of its pieces is a piece of one of its two inputs. */
    bool concatenates;
    /* Its stream calls sp_step_blame_row when it fails on a row (engine/graph/rejects.h). */
    bool blames_rows;
    /* It is a source that makes use of step->pushdown, which an explanation then shows. */
    bool takes_pushdown;
    /* It is a source whose file_of gives ranges of text. Once a piece and those before it have been
     * read, no later one looks at the text before that piece's end. */
    bool reads_forward;
    /* The size of step->state, which starts as zeroes. */
    size_t state_bytes;

    /* Corrects ds->facts, which start with the first input's partitions (unless a number was asked
     * for), the inputs' total size, and a fingerprint of the name, type, partitions and inputs.
     * With `dry` the plan is only being explained, so an input that can be read only once must be
     * left alone. */
    bool (*analyse)(spill_ds *ds, bool dry);
    /* Frees what analyse acquired. A dataset with this method lives until its context closes. */
    void (*release_dataset)(spill_ds *ds);

    /* For a dataset that can be computed in two ways: returns the operator whose methods, from
     * plan on, a step with these needs is to use. The default is this one. */
    const struct sp_operator *(*choose)(const spill_ds *ds, unsigned needs);

    /* Sets step->input_needs from step->needs. If the rows are stored already, it sets step->stored
     * instead. The default passes the needs on to every input. An operator that keeps rows of its
     * input must have a plan or a state, which is how the planner knows to keep their stored lists.
     */
    bool (*plan)(sp_step *step);
    /* Follows plan, in an operator that keeps no rows of its inputs. Says which of their fields and
     * rows the step has a use for, given step->pushdown (pushdown.h). The default is all of them.
     */
    bool (*push_down)(sp_step *step, sp_pushdown *input);
    /* Sets step->pieces, depth and demand, or stores all the rows in step->stored. The default is
     * sp_step_inherit. */
    bool (*prepare)(sp_step *step);
    /* The partition that a piece belongs to. A partition may have no piece. The default asks the
     * first input. */
    size_t (*partition_of)(const sp_step *step, size_t piece);
    /* Called only if step->has_barrier, once all the pieces before `first` have been read. Makes
     * the pieces from `first` readable, and lowers *end to the next barrier. The default asks the
     * first input. */
    bool (*pass_barrier)(sp_step *step, size_t first, size_t *end);
    /* Called only if step->has_barrier. Says whether later pieces depend on this one being read, so
     * that a consumer may not skip it. The default asks the first input. */
    bool (*must_read)(const sp_step *step, size_t piece);
    /* Opens the inputs with sp_step_open and returns a stream over them, allocated from the
     * worker's env. It may be NULL only if plan or prepare always stores the rows. */
    sp_stream *(*open)(sp_step *step, sp_env *env);
    /* Frees what is in step->state when the job ends, even if plan or prepare failed or never ran.
     */
    void (*release)(sp_step *step);

    /* For a source that reads files: lists them, once it is analysed. */
    const struct sp_inputs *(*input_files)(const spill_ds *ds);
    /* Only if each piece is a part of one file, and a file's pieces are consecutive. An incremental
     * run can then leave out the files that it has seen. */
    sp_file_piece (*file_of)(const sp_step *step, size_t piece);

    /* Appends the dataset's arguments to its line in an explanation. */
    void (*describe)(const spill_ds *ds, sp_buffer *text);
} sp_operator;

#endif
