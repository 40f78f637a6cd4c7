/* SPDX-License-Identifier: GPL-2.0 */
/* Unloading and loading the module, for tests that may_disrupt(). 0 or a negative errno. */
#ifndef SELFTESTS_MODULE_H
#define SELFTESTS_MODULE_H

/* From BAREPMU_LAB_MODULE; NULL if that is not set. */
const char *module_path(void);
int module_unload(void);
/* Gives the device the group and mode that it had at module_unload(). */
int module_load(void);

#endif /* SELFTESTS_MODULE_H */
