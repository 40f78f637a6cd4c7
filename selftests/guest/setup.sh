#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# barepmu setup, and the tool without its module. It rewrites /etc, so it runs only in the lab,
# where it needs groupadd, groupdel, gpasswd, and the folder "setup" of release 0.1.0.
# shellcheck source=../lib/tap.sh
. "$(dirname "$0")/../lib/tap.sh"

if ! in_lab; then
	tap_skip "setup" "changes the system: needs the emulator's guest"
	tap_done
fi

module=/tmp/barepmu.ko
watchdog=/proc/sys/kernel/nmi_watchdog
device_before=$(stat -c %g:%a /dev/barepmu)

# run COMMAND...: sets $said to its output, after its exit status and a colon.
run() {
	said=$("$@" 2>&1)
	said="$?: $said"
}

state() {
	echo "module=$(grep -c '^barepmu ' /proc/modules) watchdog=$(cat $watchdog)" \
		"members=$(sed -n 's/^barepmu:.*:/+/p' /etc/group)" \
		"files=$(find /etc /var -type f -path '*barepmu*' | wc -l)"
}

mv "$BAREPMU_LAB_MODULE" $module
depmod
cp /etc/group /tmp/group.lab
sed -i '/^barepmu:/d' /etc/group
rmmod barepmu
echo 1 >$watchdog
untouched="module=0 watchdog=1 members= files=0"
tap_equal "the machine starts unprepared" "$untouched" "$(state)"

run barepmu stat echo ran
tap_contains "stat names the missing module" "1: barepmu: cannot open /dev/barepmu" "$said"
tap_contains "and the remedy" "sudo barepmu setup" "$said"
run barepmu doctor
tap_equal "doctor fails without the module" 1 "${said%%:*}"
tap_contains "and gives the remedy" "sudo barepmu setup" "$said"

run su outsider -c "PATH=$PATH barepmu setup"
tap_contains "setup needs root" "1: barepmu: setup changes the system" "$said"
run barepmu setup --module $module --user nobody-here
tap_contains "an unknown user is refused" "1: barepmu: there is no user" "$said"
run barepmu setup --module $module --persist
tap_contains "--persist needs an installed module" "needs the module where modprobe" "$said"
run barepmu setup
tap_contains "a module that is not installed is named" "--module FILE" "$said"
run barepmu setup --module /etc/passwd
tap_contains "a file that is no module is refused" "1: barepmu: cannot load /etc/passwd" "$said"
run barepmu setup --undo --persist
tap_contains "--undo stands alone" "2: barepmu: --undo" "$said"
tap_equal "refusals change nothing" "$untouched" "$(state)"

run barepmu setup --module $module
tap_contains "setup loads a module file" "0: loaded the module" "$said"
tap_contains "and says what it did to the watchdog" "turned the NMI watchdog off" "$said"
tap_check "then root can count" barepmu stat -e instructions true
run su outsider -c "PATH=$PATH barepmu stat true"
tap_contains "but a user cannot" "setup --user" "$said"
run barepmu stat -e instructions barepmu setup --undo
tap_contains "--undo waits for those who count" "is counting, so nothing was undone" "$said"
tap_check "--undo succeeds" barepmu setup --undo
tap_equal "and restores the machine" "$untouched" "$(state)"

cp $module "$BAREPMU_LAB_MODULE"
depmod
tap_check "setup loads the installed module" barepmu setup
# The lab's stand-in for udev knows only the number of the lab's own group.
# shellcheck disable=SC2317 # tap_wait calls it
device_has_settled() {
	[ ! -e /dev/barepmu ] || [ "$(stat -c %g:%a /dev/barepmu)" = "$device_before" ]
}
tap_wait "the device to get its group" device_has_settled
tap_check "setup --user --persist succeeds" barepmu setup --user outsider --persist
prepared="module=1 watchdog=0 members=+outsider files=4"
tap_equal "and prepares the machine" "$prepared" "$(state)"
tap_check "the user can count" su outsider -c "PATH=$PATH barepmu stat -e instructions true"
tap_equal "the module loads at boot" barepmu "$(cat /etc/modules-load.d/barepmu.conf)"
run barepmu setup --user outsider --persist
tap_contains "another run finds it done" "0: the module is already loaded" "$said"
tap_equal "and changes nothing" "$prepared" "$(state)"
tap_check "--undo takes back every run" barepmu setup --undo
tap_equal "and leaves nothing behind" "$untouched" "$(state)"

barepmu setup --user outsider >/dev/null
rm -r /var/lib/barepmu
cp -r /lab/setup/etc /lab/setup/var /
tap_equal "the machine is as release 0.1.0 left it" "$prepared" "$(state)"
tap_check "--undo follows that release's journal" barepmu setup --undo
tap_equal "and leaves nothing of it behind" "$untouched" "$(state)"

insmod $module
barepmu setup --persist >/dev/null
echo 'kernel.panic = 5' >>/etc/sysctl.d/90-barepmu.conf
run barepmu setup --undo
tap_equal "--undo keeps an edited file, and a module that setup did not load" \
	"module=1 watchdog=1 members= files=1" "$(state)"
run barepmu setup --undo
tap_contains "then there is nothing to undo" "0: setup has changed nothing" "$said"

mkdir -p /var/lib/barepmu
ln -s /tmp/journal /var/lib/barepmu/setup
echo precious >/tmp/precious
ln -s /tmp/precious /tmp/journal.new
barepmu setup --persist >/dev/null
tap_equal "a journal that is a link is written through it" "/tmp/journal watchdog precious" \
	"$(readlink /var/lib/barepmu/setup) $(head -n 1 /tmp/journal) $(cat /tmp/precious)"
mv /etc/modules-load.d/barepmu.conf /tmp/moved
ln -s /tmp/moved /etc/modules-load.d/barepmu.conf
barepmu setup --undo >/dev/null
tap_check "--undo keeps a link that took a file's place" test -L /etc/modules-load.d/barepmu.conf
rm -r /var/lib/barepmu /etc/modules-load.d/barepmu.conf

rm /etc/sysctl.d/90-barepmu.conf $module
mv /tmp/group.lab /etc/group
echo 0 >$watchdog
tap_done
