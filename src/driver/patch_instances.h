/* The instances and launches of a kernel that one analysis found. Each can be read alone, so that a
 * layout is judged only on those that it changes, and only until one of them objects. */
#ifndef BC_DRIVER_PATCH_INSTANCES_H
#define BC_DRIVER_PATCH_INSTANCES_H

#include "driver/draft.h"

struct bc_instance {
    char *route;                     /* as in its struct bc_kernel */
    struct bankcheck_report *before; /* on the draft as accepted, or NULL */
};

struct bc_instances {
    uint64_t analysis; /* its number */
    char *kernel;
    struct bankcheck_options *options;   /* of that analysis */
    struct bankcheck_options *as_source; /* for the draft; NULL until they are measured */
    uint64_t assumed_bytes;              /* of dynamic memory, if nothing else gives them; or 0 */
    GPtrArray *all;                      /* struct bc_instance */
    struct bc_instance *objector;        /* the last that a layout harmed, or NULL */
};

struct bc_instances *bc_instances_new(const struct bc_analysis *analysis, const char *kernel);
void bc_instances_free(struct bc_instances *instances);
/* The instance that a kernel is of, which is added if it is new. `fixes` are its struct
 * bc_array_fix. */
struct bc_instance *bc_instances_add(struct bc_instances *instances, const struct bc_kernel *kernel,
                                     const GArray *fixes);

/* Gives each its `before`. The draft must show only what was accepted. */
bool bc_instances_measure(struct bc_instances *instances, struct bc_draft *draft,
                          struct bankcheck_error *error);
void bc_instances_forget_costs(struct bc_instances *instances);
/* NULL after an error. */
struct bankcheck_report *bc_instance_analyse(struct bc_instances *instances,
                                             const struct bc_instance *instance,
                                             struct bc_draft *draft, struct bankcheck_error *error);

/* These two need them measured. */
bool bc_instances_have_other_sizes(const struct bc_instances *instances,
                                   const struct bc_array *array);
/* Those that a layout changes, with `own` first and then the likeliest to object. `sized` is the
 * array to whose size the layout is confined, or NULL. */
GPtrArray *bc_instances_changed(const struct bc_instances *instances, struct bc_instance *own,
                                const struct bc_array *sized);

#endif
