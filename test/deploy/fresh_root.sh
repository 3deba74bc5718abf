#!/bin/sh
# Make a folder the root of these mount and pid namespaces, say "ready", and stay as their init.
# usage: fresh_root.sh FOLDER    (see check_packages.py)
set -eu
mount --bind "$1" "$1"
cd "$1"
mount -t proc proc proc
mount -t devpts -o newinstance,ptmxmode=666,gid=5,mode=620 devpts dev/pts
mount --bind dev/pts/ptmx dev/ptmx
mount -t tmpfs tmpfs dev/shm
pivot_root . mnt
umount --lazy /mnt
echo ready
sleep infinity &
wait
