// SPDX-License-Identifier: MIT
/* Describes the CPU, the kernel and the hypervisor, and whether a module must be signed. */
#include <cpuid.h>
#include <errno.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "doctor.h"

#define HYPERVISOR_BIT (1U << 31)
#define HYPERVISOR_LEAF 0x40000000

#define LOCKDOWN "/sys/kernel/security/lockdown"
#define SECURE_BOOT "/sys/firmware/efi/efivars/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c"

/* Returns the first CPU's value of @key in /proc/cpuinfo, and adds it to @facts as @name. */
static const char *cpu_fact(struct json_object *facts, const char *name, const char *key)
{
	FILE *file = cli_open("/proc/cpuinfo");
	struct json_object *value = NULL;
	char *line = NULL;
	size_t size = 0;

	while (file && !value && cli_getline(&line, &size, file) > 1) {
		line[strcspn(line, "\n")] = '\0';
		if (!strncmp(line, key, strlen(key)) && line[strlen(key)] == '\t' &&
		    strstr(line, ": "))
			value = text_json(strstr(line, ": ") + 2);
	}
	if (file)
		fclose(file);
	free(line);
	json_object_object_add(facts, name, value);
	return value ? json_object_get_string(value) : "unknown";
}

static void check_cpu(struct doctor *doctor)
{
	struct json_object *facts = doctor_facts(doctor, "cpu");
	const char *name = cpu_fact(facts, "name", "model name");
	const char *vendor = cpu_fact(facts, "vendor", "vendor_id");
	const char *family = cpu_fact(facts, "family", "cpu family");
	const char *model = cpu_fact(facts, "model", "model");
	const char *stepping = cpu_fact(facts, "stepping", "stepping");
	const char *microcode = cpu_fact(facts, "microcode", "microcode");
	long online = sysconf(_SC_NPROCESSORS_ONLN);

	doctor->cpu_family = strtoul(family, NULL, 10);
	json_object_object_add(facts, "online", json_object_new_int64(online));
	doctor_finding(doctor, "cpu", PASSED, NULL,
		       "%s (%s family %s, model %s, stepping %s, microcode %s), %ld online", name,
		       vendor, family, model, stepping, microcode, online);
}

static void check_kernel(struct doctor *doctor)
{
	struct json_object *facts = doctor_facts(doctor, "kernel");
	struct utsname system;

	uname(&system);
	json_object_object_add(facts, "release", text_json(system.release));
	json_object_object_add(facts, "version", text_json(system.version));
	doctor_finding(doctor, "kernel", PASSED, NULL, "Linux %s", system.release);
}

static void check_hypervisor(struct doctor *doctor)
{
	unsigned int eax, ebx, ecx, edx, name[4] = {};

	__cpuid(1, eax, ebx, ecx, edx);
	doctor->virtual = ecx & HYPERVISOR_BIT;
	if (!doctor->virtual) {
		doctor_finding(doctor, "hypervisor", PASSED, NULL, "none");
		return;
	}
	__cpuid(HYPERVISOR_LEAF, eax, name[0], name[1], name[2]);
	doctor_finding(
		doctor, "hypervisor", WARNING,
		"confirm figures that matter, above all cycles and cache events, on bare metal",
		"this is a virtual machine (%s), whose counters are what its host makes of them",
		name[0] ? (char *)name : "unnamed");
}

/* An EFI variable is four bytes of attributes and then its value. */
static bool secure_boot_is_on(void)
{
	FILE *file = cli_open(SECURE_BOOT);
	unsigned char bytes[5];
	bool on;

	if (!file)
		return false;
	on = fread(bytes, sizeof(bytes), 1, file) == 1 && bytes[4];
	fclose(file);
	return on;
}

static void check_lockdown(struct doctor *doctor)
{
	char *modes = cli_read_line(LOCKDOWN);

	if (!modes) {
		doctor_finding(doctor, "lockdown", SKIPPED, NULL, "cannot read " LOCKDOWN ": %s",
			       strerror(errno));
	} else if (strstr(modes, "[confidentiality]")) {
		doctor->signatures_enforced = true;
		doctor_finding(
			doctor, "lockdown", WARNING,
			"count user mode (:u), or boot with lockdown=integrity",
			"confidentiality: only signed modules load, and kernel mode is off limits");
	} else if (strstr(modes, "[integrity]")) {
		doctor->signatures_enforced = true;
		doctor_finding(doctor, "lockdown", PASSED, NULL,
			       "integrity: only signed modules load");
	} else {
		doctor_finding(doctor, "lockdown", PASSED, NULL, "off");
	}
	free(modes);
}

void check_platform(struct doctor *doctor)
{
	bool secure_boot = secure_boot_is_on();

	check_cpu(doctor);
	check_kernel(doctor);
	check_hypervisor(doctor);
	check_lockdown(doctor);
	doctor->signatures_enforced |= secure_boot;
	doctor_finding(doctor, "secure-boot", PASSED, NULL, "%s",
		       secure_boot ? "on: the module must be signed with an enrolled key" : "off");
}
