// SPDX-License-Identifier: GPL-2.0
/* Any bytes as a perf.data file, through everything that barepmu report does with one. */
/* sources: tools/cli/alloc.c tools/cli/cli.c tools/cli/path.c tools/cli/text.c */
/* sources: tools/cli/profile/[a-z]*.c selftests/profile/scene.c */
#include <sys/mman.h>
#include <unistd.h>

#include "../../tools/cli/profile/profile.h"
#include "../profile/scene.h"

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t room);

/* Random bytes never get past the header, so a short input is replaced by a whole file. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned int seed)
{
	static const uint64_t stack[] = { 0xffffffff81000010, 0x1010, 0x5020 };
	struct scene scene;
	ssize_t length;
	int fd;

	if (size >= sizeof(struct file_header) || seed % 2)
		return LLVMFuzzerMutate(data, size, room);

	fd = memfd_create("seed", 0);
	scene_start(&scene, fd, seed & 2);
	scene_name(&scene, "parent", true);
	scene_map(&scene, 0x1000, 0x8000, 0, "/program");
	scene_stack(&scene, stack, ARRAY_SIZE(stack));
	scene_fork(&scene, 101, 101);
	scene_map(&scene, 0x2000, 0x1000, 0, "");
	scene.event = SCENE_LOADS;
	scene_samples(&scene, 0x2010, 2);
	recorder_add_losses(&scene.recorder, scene.time, 3, 1);
	scene.pid = KERNEL_PID;
	scene_map(&scene, 0xffffffff81000000, 0x1000, 0, KERNEL_OBJECT KERNEL_ANCHOR);
	scene_map(&scene, 0xffffffffc0000000, 0x1000, 0, "[module]");
	scene_finish(&scene);
	length = pread(fd, data, room, 0);
	close(fd);
	return length > 0 ? length : 0;
}

static void report(const struct reader *reader, struct profile profile)
{
	/* No path resolves under this root, so the input cannot make the run open a file. */
	struct symbols symbols = { .root = "/dev/null", .kallsyms = "/dev/null" };
	size_t size;
	char *text;
	FILE *out = open_memstream(&text, &size);

	profile_build(&profile, reader, &symbols);
	if (profile.nr_columns) {
		profile_print_text(out, &profile, SIZE_MAX);
		profile_print_json(out, &profile, SIZE_MAX);
	} else {
		profile_print_folded(out, &profile.tables[0], SIZE_MAX);
	}
	fclose(out);
	for (size_t i = 0; i < size; i++)
		if ((unsigned char)text[i] < ' ' && text[i] != '\n')
			abort();
	free(text);
	profile_free(&profile);
	symbols_free(&symbols);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct profile every_column = { .nr_columns = NR_COLUMNS };
	struct reader reader;

	for (size_t i = 0; i < NR_COLUMNS; i++)
		every_column.columns[i] = i;
	if (reader_open(&reader, data, size)) {
		report(&reader, every_column);
		report(&reader, (struct profile){});
	} else if (!reader.error[0] || !reader.remedy) {
		abort();
	}
	reader_free(&reader);
	return 0;
}
