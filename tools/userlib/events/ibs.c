// SPDX-License-Identifier: MIT
/* Whether a CPU has IBS, and the number by which its kernel knows it. */
#include "../error.h"
#include "ibs.h"
#include "processor.h"
#include "words.h"

int bpmu_ibs_set_unit(const struct bpmu_processor *cpu, struct barepmu_event *event,
		      const char *label, struct barepmu_error *error)
{
	const char *path = event->type == BAREPMU_TYPE_IBS_OP ?
				   "/sys/bus/event_source/devices/ibs_op/type" :
				   "/sys/bus/event_source/devices/ibs_fetch/type";
	uint64_t number;

	if (event->type != BAREPMU_TYPE_IBS_OP && event->type != BAREPMU_TYPE_IBS_FETCH)
		return 0;
	if (!cpu->cores[BAREPMU_CORE_MAIN]->typical.ibs)
		return bpmu_fail(
			error, EOPNOTSUPP, "cycles:p samples precisely where that can be done",
			"%.300s: IBS is a part of most of AMD's CPUs from family 10h on, and %s lacks it",
			label, cpu->name);
	if (!cpu->host)
		return 0;
	if (!bpmu_read_number(path, &number))
		return bpmu_fail(error, EOPNOTSUPP, "sample cycles without :p",
				 "%.300s: the kernel offers no IBS here: there is no %s", label,
				 path);
	event->unit = number;
	return 0;
}
