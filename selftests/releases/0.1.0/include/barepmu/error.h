/* SPDX-License-Identifier: MIT */
/* Include <barepmu.h>, not this. */
#ifndef BAREPMU_ERROR_H
#define BAREPMU_ERROR_H

#include <linux/barepmu.h>

/**
 * struct barepmu_error - why a call failed; every function that takes one also accepts NULL
 * @code: the errno
 * @refusal: the module's answer, if it was the module that refused; else all zero
 * @message: one line that names the thing and the cause
 * @remedy: one line that says what to do about it, or empty
 */
struct barepmu_error {
	int code;
	struct barepmu_refusal refusal;
	char message[1024];
	char remedy[512];
};

#endif /* BAREPMU_ERROR_H */
