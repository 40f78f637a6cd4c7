# SPDX-License-Identifier: GPL-2.0
# "make help" lists the targets. Everything built lands in build/.

MAKEFLAGS += --no-builtin-rules --no-print-directory
.DELETE_ON_ERROR:
.SECONDEXPANSION:
.DEFAULT_GOAL := all

BAREPMU_VERSION := $(file <VERSION)

# $(call say,VERB) starts a recipe line that is shown in short, or in full under V=1.
say = $(if $(V),,@printf '  %-7s %s\n' $(1) $@;) mkdir -p $(@D);

include mk/user.mk
include mk/module.mk
include mk/lab.mk
include mk/selftests.mk

all: user module

lint:
	@tools/deps build lint
	@tools/lint

clean:
	rm -rf build

define help
make              the tool, the library, the examples and the module
make user         the same without the module
make module       the module, for KDIR=DIR, else the lab kernel KERNEL=NAME, else the running one
make selftests    build every test program
make lint         style and static checks
make clean        remove build/

V=1 shows the commands.
endef

help:
	@: $(info $(help))

.PHONY: all lint clean help FORCE

-include $(shell find build/obj -name '*.d' 2>/dev/null)
