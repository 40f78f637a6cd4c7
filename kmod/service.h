/* SPDX-License-Identifier: GPL-2.0 */
/* The services that sets share. The caller has taken bpmu_mutex. */
#ifndef BAREPMU_SERVICE_H
#define BAREPMU_SERVICE_H

#include <linux/barepmu.h>

struct bpmu_set;

int bpmu_services_get(struct bpmu_set *set, struct barepmu_refusal *why);
void bpmu_services_put(struct bpmu_set *set);

#endif /* BAREPMU_SERVICE_H */
