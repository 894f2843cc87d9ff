#!/bin/sh
# A node of the compose cluster: an unprivileged sshd, through which mpirun starts ranks.
# The nodes share ~/.ssh as a volume, where the first of them makes the cluster's one key.
set -e
key=$HOME/.ssh/id_ed25519
flock "$HOME/.ssh" sh -c "[ -f '$key' ] || ssh-keygen -q -t ed25519 -N '' -f '$key'"
exec /usr/sbin/sshd -D -e -f /dev/null -p 2222 -h "$key" \
    -o AuthorizedKeysFile="$key.pub" -o AuthenticationMethods=publickey -o PidFile=none -o LogLevel=ERROR
