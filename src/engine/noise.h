/* Noise is a value that says the same of every lane, and relates no lane to another, as data loaded
 * from different addresses does. Most of what follows from data is noise, so one lane is worked out
 * for all, and equal results are one object. */
#ifndef BC_ENGINE_NOISE_H
#define BC_ENGINE_NOISE_H

#include "engine/operate.h"

/* A new reference to noise that may be any number. */
struct bc_value *bc_noise(struct bc_domain *domain, uint32_t bits, uint32_t reason);
/* Takes a value, and returns it or the noise that it amounts to in the active lanes. */
struct bc_value *bc_as_noise(struct bc_domain *domain, struct bc_value *value);
/* The result if one operand is noise and no other differs between lanes in a known way; else NULL.
 */
struct bc_value *bc_operate_noise(struct bc_domain *domain, const struct bc_instruction *in,
                                  struct bc_value *const operand[3]);
/* The same for a choice that all its lanes make each for themselves. */
struct bc_value *bc_choose_noise(struct bc_domain *domain, const struct bc_choice *choice,
                                 uint32_t bits);

#endif
