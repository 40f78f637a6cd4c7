// SPDX-License-Identifier: GPL-2.0
/* A counter that firmware has left running. The emulator logs any write to it as a violation. */
#include <barepmu.h>

#include "harness.h"

TEST(firmwares_counter_is_named_and_left_undisturbed)
{
	struct barepmu_event event = raw_instructions();
	struct barepmu_config config = raw_config(&event, 1);
	struct barepmu_error error;

	NEED_FAULT("firmware-counter");
	for (int i = 0; i < 2; i++) {
		EXPECT_REFUSED(&config, EBUSY, FIRMWARE_HOLDS_PMU);
		EXPECT_EQ(1ULL << lab_fault_value("firmware-counter"), config.refusal.value);
	}
	EXPECT_EQ(0, raw_info().hardware_sets);
	ASSERT_EQ(NULL, barepmu_open("instructions:u", NULL, &error));
	EXPECT_NE(NULL, strstr(error.message, "firmware"));
	EXPECT_STRNE("", error.remedy);
}

TEST_HARNESS_MAIN
