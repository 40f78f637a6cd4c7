# SPDX-License-Identifier: GPL-2.0
# The programs that tools/lab/run needs.

lab: build/lab/init build/lab/tsc-khz

build/lab/init: build/obj/plain/tools/lab/init.o
	$(call say,LD) $(CC) -static -s -o $@ $<

build/lab/tsc-khz: build/obj/plain/tools/lab/tsc_khz.o
	$(call say,LD) $(CC) $(link)

.PHONY: lab
