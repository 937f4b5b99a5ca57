/* A work queue that is drawn from in one place before its loop, and in another within it.
 *
 * The schedule decides which tickets are drawn at the first place, but not how many. So the totals
 * hold if the two places' costs differ by the same amount for every ticket. A trial hands out each
 * number once at each place, and sums those differences with random weights that add up to 0. */
#ifndef BC_ENGINE_TRIAL_H
#define BC_ENGINE_TRIAL_H

#include "engine/team.h"

/* For one thing that is counted, such as a site or a branch. */
struct bc_account {
    uint64_t counted; /* a linear hash of its counts when the ticket at hand was drawn */
    uint64_t balance; /* 0 in the end, if its totals hold */
};

struct bc_trial {
    uint64_t numbers; /* how many the queue hands out */
    uint64_t next[2]; /* for a drawer's first draw, and for its later ones */
    uint64_t weight;  /* of the ticket at hand; 0 if there is none */
    struct bc_account *sites, *branches, issued;
    /* Unless both places end the work on the same numbers, no total holds. */
    struct bc_account redraws;
};

void bc_trial_init(struct bc_trial *trial, const struct bc_program *program, uint64_t numbers);
void bc_trial_clear(struct bc_trial *trial);
/* May `counts` be judged, though they were made before all states were merged? Not if they know
 * more than the trial does, or have only bounds, which may then be too tight. */
bool bc_trial_confirms(const struct bc_trial *trial, struct bc_counts tried,
                       struct bc_counts counts);
/* Leaves open in `counts` what the trial has shown to follow the schedule. `tried` are its counts,
 * which stand in for those, since they cover all cases. */
void bc_trial_judge(const struct bc_trial *trial, const struct bc_program *program,
                    struct bc_counts tried, struct bc_counts counts);

/* Both are for a team that runs one block. */
uint64_t bc_trial_draw(struct bc_trial *trial, struct bc_team *team, bool is_later);
void bc_trial_end_ticket(struct bc_trial *trial, struct bc_team *team);

static inline bool bc_trial_is_over(const struct bc_trial *trial)
{
    return trial->next[0] == trial->numbers && trial->next[1] == trial->numbers;
}

#endif
