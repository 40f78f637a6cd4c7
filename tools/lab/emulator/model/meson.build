# SPDX-License-Identifier: GPL-2.0
i386_softmmu_ss.add(files(
  'amd.c',
  'apic.c',
  'arch_pebs.c',
  'chips.c',
  'count.c',
  'device.c',
  'ibs.c',
  'instructions.c',
  'intel.c',
  'intel_errata.c',
  'intel_events.c',
  'netburst.c',
  'netburst_events.c',
  'pebs.c',
  'tally.c',
))
