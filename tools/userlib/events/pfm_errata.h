/* SPDX-License-Identifier: MIT */
/* Corrections to libpfm4's tables. */
#ifndef BPMU_EVENTS_PFM_ERRATA_H
#define BPMU_EVENTS_PFM_ERRATA_H

#include <linux/barepmu.h>

/* Returns the vendor's code for a unit mask that libpfm4's @table has wrong, or else NULL. */
const struct barepmu_code *bpmu_pfm_corrected(const char *table, const char *event,
					      const char *mask);

#endif /* BPMU_EVENTS_PFM_ERRATA_H */
