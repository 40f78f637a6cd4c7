// SPDX-License-Identifier: GPL-2.0
/* -device lab-pmu: gives each CPU its PMU, and holds the faults and the violation log. */
#include "qemu/osdep.h"

#include "pmu.h"

#include "hw/boards.h"
#include "hw/qdev-properties.h"
#include "qapi/error.h"
#include "sysemu/reset.h"

#define TYPE_LAB_PMU "lab-pmu"
OBJECT_DECLARE_SIMPLE_TYPE(LabPmu, LAB_PMU)

/* Per CPU. The meter goes on counting past it. */
#define MAX_LOGGED_VIOLATIONS 1000

struct LabPmu {
	DeviceState parent;
	char *model;
	char *log;
	struct faults faults;
	bool powered_on;
};

struct faults faults;
static int log_fd;

void violation(struct pmu *pmu, const char *format, ...)
{
	g_autoptr(GString) line = g_string_new(NULL);
	va_list args;

	if (++pmu->violations > MAX_LOGGED_VIOLATIONS)
		return;
	g_string_printf(line, "cpu %d: ", env_cpu(pmu->env)->cpu_index);
	va_start(args, format);
	g_string_append_vprintf(line, format, args);
	va_end(args);
	g_string_append_c(line, '\n');
	if (qemu_write_full(log_fd, line->str, line->len) != line->len)
		error_setg_errno(&error_fatal, errno, "cannot write the log");
}

/* Call when a counter's value or event is about to change. */
void check_firmware_counter(struct pmu *pmu, unsigned int index)
{
	if (faults.firmware_counters & BIT_ULL(index))
		violation(pmu, "firmware-counter: the firmware's counter was overwritten");
}

static void reset_pmu(struct pmu *pmu)
{
	memset(pmu->counter, 0, sizeof(pmu->counter));
	memset(pmu->due, 0, sizeof(pmu->due));
	pmu->captures = 0;
	if (pmu->chip->family)
		pmu->chip->family->reset(pmu);
}

/* Runs at power-on and on waking from S3, with every CPU stopped. INIT leaves a PMU alone. */
static void reset(void *opaque)
{
	LabPmu *device = opaque;
	CPUState *cpu;

	CPU_FOREACH(cpu) {
		struct pmu *pmu = tally_of(cpu->env_ptr)->pmu;

		apic_reset_extended(pmu);
		if (!device->powered_on || faults.suspend_wipe)
			reset_pmu(pmu);
	}
	CPU_FOREACH(cpu)
		pmu_configure(tally_of(cpu->env_ptr)->pmu->core);
	device->powered_on = true;
}

static void create_pmus(const struct chip *chip, const CpuTopology *smp)
{
	unsigned int cores = DIV_ROUND_UP(smp->cpus, smp->threads);
	struct core *core = NULL;
	CPUState *cpu;

	CPU_FOREACH(cpu) {
		bool second_half = cpu->cpu_index / smp->threads >= DIV_ROUND_UP(cores, 2);
		struct pmu *pmu = g_new0(struct pmu, 1);

		if (!core || core->threads == smp->threads) {
			core = g_new0(struct core, 1);
			qemu_mutex_init(&core->lock);
		}
		pmu->env = cpu->env_ptr;
		pmu->chip = chip->efficient && second_half ? chip->efficient : chip;
		pmu->core = core;
		pmu->thread = core->threads++;
		core->thread[pmu->thread] = pmu;
		tally_of(pmu->env)->pmu = pmu;
	}
}

/* The counters that every core has. */
static uint64_t common_counters(const struct chip *chip)
{
	uint64_t present = chip->general | (uint64_t)chip->fixed << FIXED_BASE;

	return chip->efficient ? present & common_counters(chip->efficient) : present;
}

static void realize(DeviceState *dev, Error **errp)
{
	const CpuTopology *smp = &MACHINE(qdev_get_machine())->smp;
	LabPmu *device = LAB_PMU(dev);
	const struct chip *chip = chip_find(device->model);

	faults = device->faults;
	faults.dead |= faults.zero;
	faults.kvm_host_cpuid |= faults.kvm_no_pmu;
	faults.kvm |= faults.kvm_host_cpuid || faults.kvm_ignore_msrs || faults.kvm_four_counters ||
		      faults.kvm_busy_host;
	if (chip && faults.kvm)
		chip = kvm_guest_chip(chip);
	if (!chip || !device->log) {
		error_setg(errp, "a known model and a log are needed: use tools/lab/emulator/args");
	} else if (smp->threads > MAX_THREADS) {
		error_setg(errp, "a core has at most %d threads", MAX_THREADS);
	} else if (faults.kvm && chip->family != &intel_family && chip->family != &amd_family) {
		error_setg(errp, "KVM makes no virtual PMU of %s", chip->name);
	} else if (faults.firmware_counters & ~common_counters(chip)) {
		error_setg(errp, "%s has no counter %d for the firmware to hold", chip->name,
			   ctz64(faults.firmware_counters & ~common_counters(chip)));
	} else {
		log_fd = qemu_create(device->log, O_WRONLY | O_APPEND, 0666, errp);
		create_pmus(chip, smp);
		qemu_register_reset(reset, device);
	}
}

static Property properties[] = {
	DEFINE_PROP_STRING("model", LabPmu, model),
	DEFINE_PROP_STRING("log", LabPmu, log),
	DEFINE_PROP_BOOL("dead-pmu", LabPmu, faults.dead, false),
	DEFINE_PROP_BOOL("zero-pmu", LabPmu, faults.zero, false),
	DEFINE_PROP_BOOL("suspend-wipe", LabPmu, faults.suspend_wipe, false),
	DEFINE_PROP_BOOL("interrupt-overcount", LabPmu, faults.interrupt_overcount, false),
	DEFINE_PROP_BOOL("moved-pebs", LabPmu, faults.moved_pebs, false),
	DEFINE_PROP_BOOL("tsx-force-abort", LabPmu, faults.tsx_force_abort, false),
	DEFINE_PROP_BOOL("kvm", LabPmu, faults.kvm, false),
	DEFINE_PROP_BOOL("kvm-host-cpuid", LabPmu, faults.kvm_host_cpuid, false),
	DEFINE_PROP_BOOL("kvm-no-pmu", LabPmu, faults.kvm_no_pmu, false),
	DEFINE_PROP_BOOL("kvm-ignore-msrs", LabPmu, faults.kvm_ignore_msrs, false),
	DEFINE_PROP_BOOL("kvm-four-counters", LabPmu, faults.kvm_four_counters, false),
	DEFINE_PROP_UINT32("kvm-busy-host", LabPmu, faults.kvm_busy_host, 0),
	DEFINE_PROP_UINT64("firmware-counters", LabPmu, faults.firmware_counters, 0),
	DEFINE_PROP_UINT32("late-nmi", LabPmu, faults.late_nmi, 0),
	DEFINE_PROP_BOOL("lost-nmi", LabPmu, faults.lost_nmi, false),
	DEFINE_PROP_UINT32("rate", LabPmu, faults.rate, 1),
	DEFINE_PROP_END_OF_LIST(),
};

static void class_init(ObjectClass *class, void *data)
{
	DeviceClass *device = DEVICE_CLASS(class);

	device->desc = "performance monitoring unit";
	device->realize = realize;
	device->hotpluggable = false;
	device_class_set_props(device, properties);
}

static const TypeInfo types[] = { {
	.name = TYPE_LAB_PMU,
	.parent = TYPE_DEVICE,
	.instance_size = sizeof(LabPmu),
	.class_init = class_init,
} };

DEFINE_TYPES(types)
