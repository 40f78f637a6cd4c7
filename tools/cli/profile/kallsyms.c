// SPDX-License-Identifier: MIT
#include <inttypes.h>
#include <string.h>

#include "../cli.h"
#include "kallsyms.h"

bool kallsyms_next(FILE *file, struct kallsyms_line *line)
{
	char text[1024];

	while (fgets(text, sizeof(text), file)) {
		line->module[0] = '\0';
		if (sscanf(text, "%" SCNx64 " %c %511s [%63[^]]", &line->address, &line->type,
			   line->name, line->module) >= 3)
			return true;
	}
	return false;
}

uint64_t kallsyms_address(const char *path, const char *name)
{
	FILE *file = cli_open(path);
	struct kallsyms_line line;
	bool found = false;

	if (!file)
		return 0;
	while (!found && kallsyms_next(file, &line))
		found = !strcmp(line.name, name);
	fclose(file);
	return found ? line.address : 0;
}
