// SPDX-License-Identifier: GPL-2.0
/*
 * KVM declares its tracepoints in a private header. But kvm_entry got its second argument together
 * with the vendors' vcpu_run hook, which took over the job of request_immediate_exit.
 */
#include <linux/kvm_host.h>

#include "probe.h"

static void __maybe_unused probe(struct kvm_x86_ops *ops, struct kvm_vcpu *vcpu)
{
#ifdef NEW
	ops->vcpu_run(vcpu, 0);
#else
	ops->request_immediate_exit(vcpu);
#endif
}
