# shellcheck shell=bash
# The first process of a host. It lives until its input ends, and takes every other process with it.
# Arguments: the host's name, then pairs of a path on this machine and the place where the host sees it.
set -eu
mount -n --make-rprivate /
mount -n -t tmpfs tmpfs /run
root=/run/root
mkdir $root /run/upper /run/work
mount -n -t overlay overlay -o lowerdir=/,upperdir=/run/upper,workdir=/run/work $root
mount -n -t proc proc $root/proc
mount -n -t sysfs -o ro sysfs $root/sys
mount -n --rbind /dev $root/dev
echo "$1" >/proc/sys/kernel/hostname
shift
while (($#)); do
	if [[ -d $1 ]]; then
		mkdir -p "$root$2"
	else
		install -D /dev/null "$root$2"
	fi
	mount -n --bind "$1" "$root$2"
	shift 2
done
cd $root
pivot_root . run
umount -n -l /run
cd /
mount -n -t tmpfs -o mode=755 tmpfs /run
ip link set lo up
echo ready
read -r _
