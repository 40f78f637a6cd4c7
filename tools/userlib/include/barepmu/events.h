/* SPDX-License-Identifier: MIT */
/* Event strings. None of this needs the module. Include <barepmu.h>, not this. */
#ifndef BAREPMU_EVENTS_H
#define BAREPMU_EVENTS_H

#include <stddef.h>

#include <barepmu/error.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A parsed event list. It never changes, so threads may share it. */
struct barepmu_events;

/* Events without :u or :k count both modes, not user mode alone. */
#define BAREPMU_PARSE_BOTH_MODES (1U << 0)
/* Each event outside braces is a group of its own, not part of one with its neighbours. */
#define BAREPMU_PARSE_SPLIT (1U << 1)
/* The events will be sampled, which decides what :p means on some CPUs. */
#define BAREPMU_PARSE_SAMPLING (1U << 2)

/**
 * barepmu_events_parse() - resolve an event list
 * @list: such as "cycles:u,{instructions,branches}"
 * @cpu: a lab or libpfm4 model name, or NULL for this machine
 * @flags: BAREPMU_PARSE_*
 * @error: filled on failure
 *
 * Return: a list to give to barepmu_events_free(), or NULL and errno.
 */
struct barepmu_events *barepmu_events_parse(const char *list, const char *cpu, unsigned int flags,
					    struct barepmu_error *error);

/**
 * barepmu_events_select() - copy some events of a list, with their groups renumbered
 * @events: the list
 * @indices: which, in rising order; NULL for the first @nr
 * @nr: how many
 *
 * Return: a list to give to barepmu_events_free(), or NULL and errno.
 */
struct barepmu_events *barepmu_events_select(const struct barepmu_events *events,
					     const size_t *indices, size_t nr);

/* Accepts NULL. */
void barepmu_events_free(struct barepmu_events *events);

size_t barepmu_events_count(const struct barepmu_events *events);
/* The results below live as long as the list. An index out of range gives NULL. */
/* The array that BAREPMU_IOC_CONFIGURE takes. */
const struct barepmu_event *barepmu_events_array(const struct barepmu_events *events);
/* What the user called the event: its name= term, or else its text. */
const char *barepmu_events_label(const struct barepmu_events *events, size_t index);
/* What it resolved to, with its masks and modes; parsing this gives the same event. */
const char *barepmu_events_name(const struct barepmu_events *events, size_t index);
/* 1 if the text chose the modes with :u or :k, else 0. */
int barepmu_events_has_modes(const struct barepmu_events *events, size_t index);

#ifdef __cplusplus
}
#endif

#endif /* BAREPMU_EVENTS_H */
