// SPDX-License-Identifier: MIT
/* Derived figures. Events are known by their encodings, so any spelling of one will do. */
#include <string.h>

#include "stat.h"

#define MODES (BAREPMU_EVENT_USER | BAREPMU_EVENT_KERNEL)

struct ratio {
	const char *dividend;
	const char *divisor; /* NULL for the nanoseconds that the event was counted */
	double factor;
	const char *unit;
};

static const struct ratio utilization = { .factor = 1, .unit = "CPUs utilized" };

static const struct ratio ratios[] = {
	{ "cycles", NULL, 1, "GHz" },
	{ "cycles:p", NULL, 1, "GHz" },
	{ "instructions", "cycles", 1, "instructions per cycle" },
	{ "instructions", "cycles:p", 1, "instructions per cycle" },
	{ "branch-misses", "branches", 100, "% of branches" },
	{ "cache-misses", "cache-references", 100, "% of cache references" },
	{ "L1-dcache-load-misses", "L1-dcache-loads", 100, "% of L1 data loads" },
	{ "L1-icache-load-misses", "L1-icache-loads", 100, "% of L1 instruction loads" },
	{ "LLC-load-misses", "LLC-loads", 100, "% of last-level loads" },
	{ "dTLB-load-misses", "dTLB-loads", 100, "% of data TLB loads" },
	{ "iTLB-load-misses", "iTLB-loads", 100, "% of instruction TLB loads" },
};

/* An event of one core type is the generic one if it has that one's code there. */
static bool is_generic(const struct barepmu_event *event, const struct barepmu_events *list)
{
	const struct barepmu_event *generic = barepmu_events_array(list);

	if (event->type != generic->type || event->unit != generic->unit)
		return false;
	for (int type = 0; type < BAREPMU_MAX_CORE_TYPES; type++) {
		if (!((event->core_types ?: generic->core_types ?: 1) & 1U << type))
			continue;
		if (memcmp(&event->code[event->core_types ? type : 0],
			   &generic->code[generic->core_types ? type : 0], sizeof(event->code[0])))
			return false;
	}
	return true;
}

/* One with the same modes and core types; if there are several, the one in the event's group. */
static bool find_divisor(struct schedule *schedule, size_t i, const char *name)
{
	const struct barepmu_event *events = barepmu_events_array(schedule->list);
	struct barepmu_events *divisor = barepmu_events_parse(name, NULL, 0, NULL);
	bool found = false;

	for (size_t j = 0; divisor && j < schedule->nr_events; j++) {
		if (!is_generic(&events[j], divisor) ||
		    ((events[j].flags ^ events[i].flags) & MODES) ||
		    schedule->events[j].core_types != schedule->events[i].core_types)
			continue;
		if (!found || events[j].group == events[i].group)
			schedule->events[i].divisor = j;
		found = true;
	}
	barepmu_events_free(divisor);
	return found;
}

void metrics_prepare(struct schedule *schedule)
{
	const struct barepmu_event *events = barepmu_events_array(schedule->list);

	for (const struct ratio *ratio = ratios; ratio < ratios + ARRAY_SIZE(ratios); ratio++) {
		struct barepmu_events *dividend = barepmu_events_parse(ratio->dividend, NULL, 0,
								       NULL);

		for (size_t i = 0; dividend && i < schedule->nr_events; i++)
			if (!schedule->events[i].ratio && is_generic(&events[i], dividend) &&
			    (!ratio->divisor || find_divisor(schedule, i, ratio->divisor)))
				schedule->events[i].ratio = ratio;
		barepmu_events_free(dividend);
	}
}

/* Events in each nanosecond that it was counted. */
static double rate(const struct cell *cell)
{
	return cell->value.time_running ? (double)cell->value.count / cell->value.time_running : 0;
}

static void derive_rate(const struct cell *cell, struct line *line)
{
	static const char *const units[] = { "/sec", "K/sec", "M/sec", "G/sec" };
	size_t unit = 0;

	line->metric = rate(cell) * NSEC_PER_SEC;
	for (; line->metric >= 1000 && unit + 1 < ARRAY_SIZE(units); unit++)
		line->metric /= 1000;
	line->metric_unit = units[unit];
}

void metrics_derive(const struct session *session, const struct row *row, size_t event,
		    struct line *line)
{
	const struct ratio *ratio = line->event->ratio;
	const struct cell *other = &row->cells[line->event->divisor];
	bool unscaled = line->partial || (session->options.unscaled &&
					  other->value.time_running < other->value.time_enabled);
	double dividend = line->summary.mean, divisor = 0;

	if (line->event->clock) {
		ratio = &utilization;
		divisor = series_summary(&session->results.elapsed).mean;
	} else if (ratio && (!ratio->divisor || unscaled)) {
		/* Unscaled counts may cover different stretches of time, so compare their rates. */
		dividend = rate(&row->cells[event]);
		divisor = ratio->divisor ? rate(other) : 1;
	} else if (ratio) {
		divisor = series_summary(&other->counts).mean;
	}

	if (ratio && divisor > 0) {
		line->metric = ratio->factor * dividend / divisor;
		line->metric_unit = ratio->unit;
	} else {
		derive_rate(&row->cells[event], line);
	}
}
