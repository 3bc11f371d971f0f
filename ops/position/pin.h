/* ops/position/pin.h: fixes the order of an input, for operators whose result depends on the
 * positions of records, such as zip and sample.
 *
 * Computing an input again may give its records in another order, as after a shuffle. A recomputed
 * piece of the operator would then disagree with the other pieces, and rows would be lost or
 * repeated. So such an input is pinned: the context stores one copy of it for all its consumers.
 * The copy has a random id, which enters their fingerprints, so a later run reuses their results
 * only if it also has that very copy.
 */
#ifndef SPILL_OPS_POSITION_PIN_H
#define SPILL_OPS_POSITION_PIN_H

#include "engine/graph/step.h"

/* Pins each input of ds whose order might not repeat. It is the operator's analyse method, or is
 * called from that. The operator must also set `orders`, and have sp_plan_fixed_pieces as its plan
 * method. */
bool sp_analyse_and_pin(spill_ds *ds, bool dry);

#endif
