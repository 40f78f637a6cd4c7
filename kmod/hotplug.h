/* SPDX-License-Identifier: GPL-2.0 */
/* Following CPUs as they come and go, by hotplug or by suspend. */
#ifndef BAREPMU_HOTPLUG_H
#define BAREPMU_HOTPLUG_H

int bpmu_hotplug_init(void);
void bpmu_hotplug_exit(void);

#endif /* BAREPMU_HOTPLUG_H */
