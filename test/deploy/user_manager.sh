#!/bin/sh
# Become a real `systemd --user` for a throwaway user, who exists only in this mount namespace.
# usage: user_manager.sh UID HOME    (as root, in new mount and cgroup namespaces; see account.py)
set -eu
uid=$1 home=$2 runtime=/run/user/$1

mount -t tmpfs -o mode=755 tmpfs /run
mount -t cgroup2 cgroup2 /sys/fs/cgroup
# The machine's own user units and lingering are out of sight.
for folder in /etc/systemd/user /usr/lib/systemd/user /usr/local/lib/systemd /var/lib/systemd /etc/sudoers.d; do
	[ ! -d $folder ] || mount -t tmpfs -o mode=755 tmpfs $folder
done
mkdir -p /run/systemd/system "$runtime" /var/lib/systemd/linger
for target in default basic sockets; do
	printf '[Unit]\n' >/usr/lib/systemd/user/$target.target
done
{ cat /etc/passwd && echo "tester:*:$uid:$uid::$home:/bin/bash"; } >/run/passwd
mount --bind /run/passwd /etc/passwd

mkdir /sys/fs/cgroup/manager /sys/fs/cgroup/login
chown -R "$uid:$uid" "$runtime" /sys/fs/cgroup/manager
chmod 700 "$runtime"
echo $$ >/sys/fs/cgroup/manager/cgroup.procs
exec setpriv --reuid "$uid" --regid "$uid" --clear-groups \
	env -i PATH=/usr/bin:/bin HOME="$home" USER=tester XDG_RUNTIME_DIR="$runtime" \
	systemd --user --log-target=console
