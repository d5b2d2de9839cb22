# shellcheck shell=bash
# The first process of a container. Arguments: its root, and "job" if it is to see the VM's /etc and /run.
set -eu
read -r pid _ </proc/self/stat # as the VM numbers it
mkdir -p "$1"/{usr,etc,run,proc,dev,old}
mount -n --bind "$1" "$1"
cd "$1"
ln -s usr/bin usr/sbin usr/lib usr/lib64 .
mount -n --bind -o ro /usr usr
mount -n --rbind /dev dev
mount -n -t proc proc proc
if [[ $2 == job ]]; then
	mount -n --bind -o ro /etc etc
	mount -n --bind -o ro /run run
fi
pivot_root . old
umount -n -l /old
echo "$pid"
exec sleep infinity >/dev/null 2>&1
