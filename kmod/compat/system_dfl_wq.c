// SPDX-License-Identifier: GPL-2.0
#include <linux/workqueue.h>

#include "probe.h"

#ifdef NEW
static void __maybe_unused probe(struct work_struct *work)
{
	queue_work(system_dfl_wq, work);
}
#else
ABSENT(system_dfl_wq);
#endif
