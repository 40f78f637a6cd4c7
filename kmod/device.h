/* SPDX-License-Identifier: GPL-2.0 */
/* The character device, /dev/barepmu. */
#ifndef BAREPMU_DEVICE_H
#define BAREPMU_DEVICE_H

#include <linux/miscdevice.h>

extern struct miscdevice bpmu_device;

#endif /* BAREPMU_DEVICE_H */
