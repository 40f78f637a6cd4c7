# SPDX-License-Identifier: GPL-2.0
# The only devices that the lab's QEMU is built with.
CONFIG_I440FX=y
CONFIG_HPET=y
CONFIG_ISA_DEBUG=y
CONFIG_VIRTIO_PCI=y
CONFIG_VIRTIO_BLK=y
CONFIG_VIRTIO_SERIAL=y
