// SPDX-License-Identifier: GPL-2.0
#include <linux/miscdevice.h>
#include <linux/module.h>

#include "core.h"

static int __init barepmu_init(void)
{
	int err = bpmu_maps_init();

	if (err)
		return err;
	err = bpmu_cpus_init();
	if (err)
		goto exit_maps;
	err = misc_register(&bpmu_device);
	if (err)
		goto exit_cpus;
	return 0;

exit_cpus:
	bpmu_cpus_exit();
exit_maps:
	bpmu_maps_exit();
	return err;
}

static void __exit barepmu_exit(void)
{
	misc_deregister(&bpmu_device);
	bpmu_follow_exit();
	bpmu_cpus_exit();
	bpmu_maps_exit();
}

module_init(barepmu_init);
module_exit(barepmu_exit);

MODULE_DESCRIPTION("Hardware performance counters without perf");
MODULE_VERSION(BAREPMU_VERSION);
MODULE_LICENSE("GPL");
