// SPDX-License-Identifier: GPL-2.0
#include <linux/mm.h>

#include "probe.h"

#ifdef NEW
static void __maybe_unused probe(struct vm_area_struct *vma)
{
	vm_flags_set(vma, VM_IO);
}
#else
ABSENT(vm_flags_set);
#endif
