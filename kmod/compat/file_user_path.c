// SPDX-License-Identifier: GPL-2.0
#include <linux/fs.h>

static void __maybe_unused probe(struct file *file)
{
	file_user_path(file);
}
