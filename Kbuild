# SPDX-License-Identifier: GPL-2.0

barepmu-sources := $(wildcard $(addprefix $(src)/,kmod/*.c kmod/pmu/*.c kmod/sampling/*.c rules/*.c))

obj-m := barepmu.o
barepmu-y := $(sort $(patsubst $(src)/%.c,%.o,$(barepmu-sources)))

ccflags-y := -I$(src)/uapi -I$(src)/kmod -I$(src)/rules -I$(src)
ccflags-y += -include $(obj)/probes.h -include $(src)/kmod/compat.h
ccflags-y += -DBAREPMU_VERSION='"$(shell cat $(src)/VERSION)"'

# Stable kernels backport interface changes, so a version number says little. probes.h defines
# HAVE_NAME if kmod/compat/name.c compiles. If it does not, name.log beside it says why.
barepmu-probes := $(sort $(patsubst $(src)/%.c,%.have,$(wildcard $(src)/kmod/compat/*.c)))

quiet_cmd_probe = PROBE   $*
      cmd_probe = \
	if $(CC) $(c_flags) -DMODULE -fsyntax-only $< 2>$(@:.have=.log); then \
		echo "$(pound)define HAVE_$$(echo $* | tr a-z- A-Z_) 1"; \
	fi >$@

$(obj)/kmod/compat/%.have: ccflags-y :=
$(obj)/kmod/compat/%.have: $(src)/kmod/compat/%.c $(objtree)/Module.symvers FORCE
	$(call if_changed,probe)

# An export that is reserved for named modules has "module:" in its namespace column.
quiet_cmd_probes = GEN     $@
      cmd_probes = { \
	cat /dev/null $(filter %.have,$^); \
	awk '$$2 == "cr4_update_irqsoff" && $$5 !~ /^module:/ \
		{ print "$(pound)define HAVE_CR4_HELPERS 1" }' $(objtree)/Module.symvers; \
	} >$@

$(obj)/probes.h: $(addprefix $(obj)/,$(barepmu-probes)) $(objtree)/Module.symvers FORCE
	$(call if_changed,probes)

$(addprefix $(obj)/,$(barepmu-y)): $(obj)/probes.h

targets += probes.h $(barepmu-probes)
clean-files += $(barepmu-probes:.have=.log)
