/* SPDX-License-Identifier: GPL-2.0 */
/* Keeping PEBS out of KVM guests, which is a service of the sets that use PEBS. */
#ifndef BAREPMU_KVM_H
#define BAREPMU_KVM_H

#include <linux/barepmu.h>

int bpmu_kvm_guard_start(struct barepmu_refusal *why);
void bpmu_kvm_guard_stop(void);

#endif /* BAREPMU_KVM_H */
