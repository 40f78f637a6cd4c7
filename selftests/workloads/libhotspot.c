// SPDX-License-Identifier: GPL-2.0
/* What hotspots loads late. */
#include "loops.h"

void in_late_library(unsigned long instructions)
{
	spin(instructions);
}
