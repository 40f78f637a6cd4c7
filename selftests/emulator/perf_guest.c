// SPDX-License-Identifier: GPL-2.0
/* AMD's guest-only and host-only bits, as perf uses them around a real KVM guest. */
#include <fcntl.h>
#include <linux/kvm.h>

#include "perf.h"

#define GUEST_TURNS 30000

/* mov $GUEST_TURNS, %cx; 1: dec %cx; jnz 1b; hlt */
static const uint8_t guest_code[] = { 0xb9, GUEST_TURNS & 0xff, GUEST_TURNS >> 8, 0x49, 0x75, 0xfd,
				      0xf4 };

static int create_vcpu(CHECKS)
{
	struct kvm_userspace_memory_region region = { .memory_size = 4096 };
	struct kvm_regs regs = { .rflags = 2 };
	int kvm = open("/dev/kvm", O_RDWR | O_CLOEXEC), vm, vcpu;
	struct kvm_sregs sregs;
	void *memory;

	SKIP_UNLESS(kvm >= 0, "needs the module kvm-amd");
	memory = shared_memory(region.memory_size);
	memcpy(memory, guest_code, sizeof(guest_code));
	region.userspace_addr = (uintptr_t)memory;

	vm = ioctl(kvm, KVM_CREATE_VM, 0);
	ASSERT_EQ(0, ioctl(vm, KVM_SET_USER_MEMORY_REGION, &region));
	vcpu = ioctl(vm, KVM_CREATE_VCPU, 0);
	ASSERT_EQ(0, ioctl(vcpu, KVM_GET_SREGS, &sregs));
	sregs.cs.base = 0;
	sregs.cs.selector = 0;
	ASSERT_EQ(0, ioctl(vcpu, KVM_SET_SREGS, &sregs));
	ASSERT_EQ(0, ioctl(vcpu, KVM_SET_REGS, &regs));
	return vcpu;
}

TEST(guest_and_host_add_up_and_the_guest_is_exact)
{
	int vcpu, both, guest, host;

	NEED_MODELLED_PMU();
	SKIP_UNLESS(is_amd(), "needs an AMD model");
	vcpu = create_vcpu(_metadata);
	both = perf_open(ATTR(HARDWARE(BRANCH_INSTRUCTIONS)), -1);
	guest = perf_open(ATTR(HARDWARE(BRANCH_INSTRUCTIONS), .exclude_host = 1), both);
	host = perf_open(ATTR(HARDWARE(BRANCH_INSTRUCTIONS), .exclude_guest = 1), both);

	ASSERT_EQ(0, ioctl(both, PERF_EVENT_IOC_ENABLE, 0));
	ASSERT_EQ(0, ioctl(vcpu, KVM_RUN, 0));
	ASSERT_EQ(0, ioctl(both, PERF_EVENT_IOC_DISABLE, 0));

	EXPECT_EQ(GUEST_TURNS, perf_read(guest));
	/* perf starts and stops the three one after the other. */
	EXPECT_GT(GUEST_TURNS / 4, labs((long)(perf_read(both) - perf_read(host) - GUEST_TURNS)));
}

TEST_HARNESS_MAIN
