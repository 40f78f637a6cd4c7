// SPDX-License-Identifier: MIT
#include <elfutils/libdwfl.h>
#include <errno.h>
#include <demangle.h>
#include <sys/param.h>
#include <unistd.h>

#include "build_id.h"
#include "kallsyms.h"
#include "symbols.h"
#include "tree.h"

/* Kernel symbols have no size; a gap longer than this is not one function. */
#define LONGEST_KERNEL_FUNCTION (128 << 10)

/* A symbol without a size reaches to the next one, or to its end if that comes first. */
struct symbol {
	uint64_t start;
	uint64_t end;
	const char *name;
	const char *shown;
	const char *module;
	unsigned int rank;
};

enum object_kind {
	OBJECT_USER,
	OBJECT_KERNEL,
	OBJECT_MODULE
};

/**
 * struct object - something that holds code
 * @name: its path, or a name in brackets
 * @id: its build id when it was sampled
 * @kind: what it is
 * @loaded: its symbols have been looked for
 * @symbols: an array of struct symbol, sorted. The kernel's has those of its modules too
 * @segments: an array of GElf_Phdr
 * @anchor: of the kernel, a symbol's name
 * @anchor_address: where that was
 * @shift: how far the kernel has moved since
 */
struct object {
	const char *name;
	struct build_id id;
	enum object_kind kind;
	bool loaded;
	struct bytes symbols;
	struct bytes segments;
	const char *anchor;
	uint64_t anchor_address;
	uint64_t shift;
};

static int compare_names(const void *a, const void *b)
{
	return strcmp(a, b);
}

const char *symbols_name(struct symbols *symbols, const char *text)
{
	return tree_get(&symbols->names, text, strlen(text) + 1, compare_names);
}

static int compare_objects(const void *a, const void *b)
{
	const struct object *left = a, *right = b;

	if (left->kind != right->kind)
		return left->kind < right->kind ? -1 : 1;
	return strcmp(left->name, right->name) ?:
		       memcmp(left->id.bytes, right->id.bytes, sizeof(left->id.bytes));
}

static struct object *get_object(struct symbols *symbols, enum object_kind kind, const char *name,
				 struct build_id id)
{
	struct object key = { .name = symbols_name(symbols, name), .id = id, .kind = kind };

	return tree_get(&symbols->objects, &key, sizeof(key), compare_objects);
}

struct object *symbols_user_object(struct symbols *symbols, const char *path, struct build_id id)
{
	return get_object(symbols, OBJECT_USER, strcmp(path, ANONYMOUS_OBJECT) ? path : "[anon]",
			  id);
}

struct object *symbols_kernel_image(struct symbols *symbols, struct build_id id, const char *anchor,
				    uint64_t address)
{
	if (!symbols->kernel) {
		symbols->kernel = get_object(symbols, OBJECT_KERNEL, KERNEL_OBJECT, id);
		symbols->kernel->anchor = symbols_name(symbols, anchor);
		symbols->kernel->anchor_address = address;
	}
	return symbols->kernel;
}

/* "/lib/modules/.../kvm-amd.ko.xz" and "[kvm_amd]" both become "[kvm_amd]". */
static const char *module_name(struct symbols *symbols, const char *path)
{
	const char *base = basename(path) + (path[0] == '[' && !strchr(path, '/'));
	char name[80];

	snprintf(name, sizeof(name), "[%.*s]", (int)MIN(strcspn(base, ".]"), 64), base);
	for (char *dash = name; (dash = strchr(dash, '-'));)
		*dash = '_';
	return symbols_name(symbols, name);
}

struct object *symbols_kernel_module(struct symbols *symbols, const char *path)
{
	return get_object(symbols, OBJECT_MODULE, module_name(symbols, path), (struct build_id){});
}

static void warn(struct symbols *symbols, const char *what, const char *cause)
{
	char *warning = cli_format("no symbols for %s: %s", what, cause);

	bytes_put(&symbols->warnings, &warning, sizeof(warning));
}

/* Of several names for one address, the last in this order is shown. */
static int compare_symbols(const void *a, const void *b)
{
	const struct symbol *left = a, *right = b;

	if (left->start != right->start)
		return left->start < right->start ? -1 : 1;
	if (left->rank != right->rank)
		return left->rank < right->rank ? -1 : 1;
	return (int)strspn(right->name, "_") - (int)strspn(left->name, "_") ?:
		       strcmp(right->name, left->name);
}

static void add_symbol(struct object *object, struct symbol symbol)
{
	bytes_put(&object->symbols, &symbol, sizeof(symbol));
}

static void add_segments(struct object *object, Elf *elf)
{
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(elf, i, &segment); i++)
		if (segment.p_type == PT_LOAD)
			bytes_put(&object->segments, &segment, sizeof(segment));
}

/* The stubs that call other libraries have no symbols, so their sections' names stand in. */
static void add_stubs(struct symbols *symbols, struct object *object, Elf *elf)
{
	Elf_Scn *section = NULL;
	GElf_Shdr header;
	size_t names;

	if (elf_getshdrstrndx(elf, &names))
		return;
	while ((section = elf_nextscn(elf, section)) && gelf_getshdr(section, &header)) {
		const char *name = elf_strptr(elf, names, header.sh_name);

		if (name && !strncmp(name, ".plt", strlen(".plt")))
			add_symbol(object,
				   (struct symbol){ .start = header.sh_addr,
						    .end = header.sh_addr + header.sh_size,
						    .name = symbols_name(symbols, "[plt]") });
	}
}

static void add_function(struct symbols *symbols, struct object *object, Dwfl_Module *module,
			 int index)
{
	GElf_Addr address;
	GElf_Shdr section;
	GElf_Word number;
	GElf_Sym found;
	Dwarf_Addr bias;
	Elf *elf;
	const char *name = dwfl_module_getsym_info(module, index, &found, &address, &number, &elf,
						   &bias);
	int type;

	if (!name || !*name || !gelf_getshdr(elf_getscn(elf, number), &section) ||
	    !(section.sh_flags & SHF_EXECINSTR))
		return;
	type = GELF_ST_TYPE(found.st_info);
	/* A label inside a function would split it. */
	if (type != STT_FUNC && type != STT_GNU_IFUNC &&
	    (type != STT_NOTYPE || GELF_ST_BIND(found.st_info) == STB_LOCAL))
		return;
	add_symbol(object,
		   (struct symbol){
			   .start = address,
			   .end = found.st_size ? address + found.st_size :
						  section.sh_addr + bias + section.sh_size,
			   .name = symbols_name(symbols, name),
			   .rank = 2 * !!found.st_size + (GELF_ST_BIND(found.st_info) != STB_LOCAL),
		   });
}

/*
 * Reads the symbols of the file @fd, and closes it. libdwfl also finds separate and compressed symbol
 * tables. Returns the reason why there are no symbols, or NULL.
 */
static const char *read_elf(struct symbols *symbols, struct object *object, const char *path,
			    int fd)
{
	static const Dwfl_Callbacks callbacks = {
		.find_debuginfo = dwfl_standard_find_debuginfo,
		.section_address = dwfl_offline_section_address,
	};
	Dwfl *session = dwfl_begin(&callbacks);
	Dwfl_Module *module = session ? dwfl_report_elf(session, path, path, fd, 0, true) : NULL;
	const char *cause = NULL;
	struct build_id id;
	Dwarf_Addr bias;
	Elf *elf;

	if (!module)
		close(fd);
	elf = module ? dwfl_module_getelf(module, &bias) : NULL;
	id = build_id_of_elf(elf);
	if (!elf) {
		cause = dwfl_errmsg(-1);
	} else if (object->id.size && !build_id_equal(&object->id, &id)) {
		cause = "it is not the build that was sampled";
	} else {
		add_segments(object, elf);
		add_stubs(symbols, object, elf);
		for (int i = dwfl_module_getsymtab(module) - 1; i > 0; i--)
			add_function(symbols, object, module, i);
	}
	dwfl_end(session);
	return cause;
}

static void load_user(struct symbols *symbols, struct object *object)
{
	const char *cause;
	char *path;
	int fd;

	if (object->name[0] == '/') {
		path = cli_format("%s%s", symbols->root, object->name);
		fd = open_regular(path);
	} else if (!strcmp(object->name, VDSO_OBJECT) && object->id.size) {
		path = cli_format(VDSO_OBJECT);
		fd = open_vdso();
	} else {
		return;
	}
	cause = fd < 0 ? strerror(errno) : read_elf(symbols, object, path, fd);
	if (cause)
		warn(symbols, path, cause);
	free(path);
}

/* Reads the kernel's symbols. Returns the reason why that could not be done, or NULL. */
static const char *read_kallsyms(struct symbols *symbols, struct object *kernel)
{
	struct build_id running = build_id_of_kernel();
	struct kallsyms_line line;
	uint64_t anchor = 0;
	FILE *file;

	if (!kernel->anchor_address)
		return "its addresses were hidden from the user who recorded";
	if (!symbols->kallsyms && (!kernel->id.size || !build_id_equal(&kernel->id, &running)))
		return "another kernel is running; give a copy of its /proc/kallsyms to --kallsyms";
	file = fopen(symbols->kallsyms ?: KALLSYMS_PATH, "re");
	if (!file)
		return strerror(errno);
	while (kallsyms_next(file, &line)) {
		if (!anchor && !strcmp(line.name, kernel->anchor))
			anchor = line.address;
		if (!strchr("TtWw", line.type))
			continue;
		add_symbol(kernel,
			   (struct symbol){
				   .start = line.address,
				   .end = line.address + LONGEST_KERNEL_FUNCTION,
				   .name = symbols_name(symbols, line.name),
				   .module = line.module[0] ? module_name(symbols, line.module) :
							      kernel->name,
				   .rank = line.type == 'T',
			   });
	}
	fclose(file);
	kernel->shift = anchor - kernel->anchor_address;
	if (anchor)
		return NULL;
	kernel->symbols.size = 0;
	return "its list of symbols shows no addresses; read it as root";
}

static void load(struct symbols *symbols, struct object *object)
{
	const char *cause;

	if (object->loaded)
		return;
	object->loaded = true;
	if (object->kind == OBJECT_USER) {
		load_user(symbols, object);
	} else {
		cause = read_kallsyms(symbols, object);
		if (cause)
			warn(symbols, "the kernel", cause);
	}
	if (object->symbols.size)
		qsort(object->symbols.data, object->symbols.size / sizeof(struct symbol),
		      sizeof(struct symbol), compare_symbols);
}

static struct symbol *symbol_at(const struct object *object, uint64_t address)
{
	struct symbol *table = (struct symbol *)object->symbols.data;
	size_t low = 0, high = object->symbols.size / sizeof(*table);

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (table[middle].start <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low && address < table[low - 1].end ? &table[low - 1] : NULL;
}

static const char *shown_name(struct symbols *symbols, struct symbol *symbol)
{
	if (symbol && !symbol->shown) {
		char *plain = cplus_demangle(symbol->name, DMGL_AUTO | DMGL_PARAMS | DMGL_ANSI);

		symbol->shown = plain ? symbols_name(symbols, plain) : symbol->name;
		free(plain);
	}
	return symbol ? symbol->shown : NULL;
}

static struct location find_in_kernel(struct symbols *symbols, const struct object *object,
				      uint64_t address)
{
	struct location location = { .object = object->name, .address = address };
	struct object *kernel = symbols->kernel;
	struct symbol *symbol;

	if (!kernel)
		return location;
	load(symbols, kernel);
	/* After a reboot the image has moved as a whole, but each module on its own. */
	if (kernel->shift && object != kernel)
		return location;
	symbol = symbol_at(kernel, address + kernel->shift);
	if (symbol && symbol->module == object->name)
		location.symbol = shown_name(symbols, symbol);
	return location;
}

struct location symbols_find(struct symbols *symbols, struct object *object, uint64_t address,
			     uint64_t offset)
{
	struct location location = { .object = object->name, .address = offset };
	const GElf_Phdr *segments;

	if (object->kind != OBJECT_USER)
		return find_in_kernel(symbols, object, address);
	load(symbols, object);
	segments = (const GElf_Phdr *)object->segments.data;
	for (size_t i = 0; i < object->segments.size / sizeof(*segments); i++) {
		if (offset - segments[i].p_offset < segments[i].p_filesz) {
			location.address = offset - segments[i].p_offset + segments[i].p_vaddr;
			location.symbol = shown_name(symbols, symbol_at(object, location.address));
			break;
		}
	}
	return location;
}

static void free_object(void *member)
{
	struct object *object = member;

	free(object->symbols.data);
	free(object->segments.data);
	free(object);
}

void symbols_free(struct symbols *symbols)
{
	char **warnings = (char **)symbols->warnings.data;

	for (size_t i = 0; i < symbols->warnings.size / sizeof(*warnings); i++)
		free(warnings[i]);
	free(warnings);
	tdestroy(symbols->objects, free_object);
	tdestroy(symbols->names, free);
}
