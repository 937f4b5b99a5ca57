/* The runs that it takes to count a work queue. */
#include "engine/queue.h"
#include "engine/ticket.h"

/* Returns no tally unless the queue has handed out as many numbers as when all was known. */
static struct bc_counts run_in_series(const struct bc_team_job *job, struct bc_queue *queue)
{
    struct bc_tickets tickets;
    bc_tickets_init(&tickets);
    tickets.queue = queue;
    struct bc_counts counts = bc_run_teams(job, &tickets);
    const struct bc_ticket_counter *counter = bc_tickets_find_queue(&tickets);
    if (!counter || counter->draws != queue->counter.draws || !bc_tickets_are_valid(&tickets))
        bc_counts_clear(&counts);
    if (counts.tally)
        counts.outcome->assumed_counter_start = tickets.counters.assumes_start;
    bc_tickets_clear(&tickets);
    return counts;
}

/* Runs the grid once, and adds its counts to `all`. Returns whether that brought the trial on. */
static bool continue_trial(const struct bc_team_job *job, struct bc_queue *queue,
                           struct bc_counts all)
{
    const struct bc_trial before = *queue->trial;
    struct bc_tickets tickets;
    bc_tickets_init(&tickets);
    tickets.queue = queue;
    struct bc_counts counts = bc_run_teams(job, &tickets);
    const struct bc_ticket_counter *counter =
        bc_ticket_counter_at(&tickets.counters, queue->counter.address, false);
    const bool holds = counts.tally && counter && !counter->is_irregular;
    if (holds) {
        all.outcome->steps += counts.outcome->steps;
        bc_counts_hand_over(job->program, &counts, all);
    }
    bc_counts_clear(&counts);
    bc_tickets_clear(&tickets);
    return holds && all.outcome->steps <= job->plan->budget &&
           queue->trial->next[0] + queue->trial->next[1] > before.next[0] + before.next[1];
}

/* Sets up the trial. Returns what all numbers make at both places, or no tally. */
static struct bc_counts run_trial(const struct bc_team_job *job, struct bc_queue *queue,
                                  struct bc_trial *trial)
{
    struct bc_counts all = bc_counts_new(job->program, job->like);
    bc_trial_init(trial, job->program, queue->counter.draws);
    queue->trial = trial;
    while (all.tally && !bc_trial_is_over(trial))
        if (!continue_trial(job, queue, all))
            bc_counts_clear(&all);
    queue->trial = NULL;
    if (trial->redraws.balance)
        bc_counts_clear(&all);
    return all;
}

static struct bc_counts count_at_one_place(const struct bc_team_job *job, struct bc_queue *queue)
{
    struct bc_counts gathering = run_in_series(job, queue);
    queue->is_gathered = gathering.tally != NULL;
    bc_counts_clear(&gathering);
    return queue->is_gathered ? run_in_series(job, queue) : (struct bc_counts){0};
}

/* A trial does not hand out its numbers in order. If it comes upon a new state, the numbers before
 * have not been tried from there, so it is run again. */
static struct bc_counts try_from_all_states(const struct bc_team_job *job, struct bc_queue *queue,
                                            struct bc_trial *trial)
{
    const uint64_t changes = queue->changes;
    struct bc_counts tried = run_trial(job, queue, trial);
    queue->is_gathered = true;
    if (!tried.tally || queue->changes == changes)
        return tried;
    bc_counts_clear(&tried);
    bc_trial_clear(trial);
    return run_trial(job, queue, trial);
}

static struct bc_counts count_at_two_places(const struct bc_team_job *job, struct bc_queue *queue)
{
    queue->has_two_places = true;
    struct bc_counts counts = run_in_series(job, queue);
    if (!counts.tally)
        return counts;
    struct bc_trial trial;
    struct bc_counts tried = try_from_all_states(job, queue, &trial);
    if (!tried.tally || !bc_trial_confirms(&trial, tried, counts)) {
        bc_counts_clear(&counts);
        counts = tried.tally ? run_in_series(job, queue) : (struct bc_counts){0};
    }
    if (counts.tally)
        bc_trial_judge(&trial, job->program, tried, counts);
    bc_counts_clear(&tried);
    bc_trial_clear(&trial);
    return counts;
}

struct bc_counts bc_count_queue(const struct bc_team_job *job,
                                const struct bc_ticket_counter *counter)
{
    struct bc_queue queue;
    bc_queue_init(&queue, counter);
    struct bc_counts counts = count_at_one_place(job, &queue);
    const bool has_another_place = queue.was_elsewhere;
    bc_queue_clear(&queue);
    if (!has_another_place)
        return counts;
    bc_queue_init(&queue, counter);
    counts = count_at_two_places(job, &queue);
    bc_queue_clear(&queue);
    return counts;
}
