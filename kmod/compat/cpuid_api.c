// SPDX-License-Identifier: GPL-2.0
#include <linux/kernel.h>

#include "probe.h"

#ifdef NEW
#include <asm/cpuid/api.h>
#else
#if __has_include("asm/cpuid/api.h")
#error "the header is there, but does not compile"
#endif
#endif
