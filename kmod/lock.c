// SPDX-License-Identifier: GPL-2.0
/* The global mutex belongs to none of its users, so that they need not depend on each other. */
#include "lock.h"

DEFINE_MUTEX(bpmu_mutex);
