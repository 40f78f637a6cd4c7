// SPDX-License-Identifier: GPL-2.0
#include <linux/fs.h>

#include "probe.h"

#ifdef NEW
static void __maybe_unused probe(struct file *file)
{
	file_user_path(file);
}
#else
ABSENT(file_user_path);
#endif
