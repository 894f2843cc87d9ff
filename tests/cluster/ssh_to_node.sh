#!/bin/bash
# Stands in for ssh inside two_nodes.sh. The node "far" has a network, name and /tmp of its own, and finds $HIDDEN empty.
while [[ $1 == -* ]]; do shift; done
shift
exec ip netns exec far unshare --uts --mount bash -c \
    'hostname far && cd / && mount -t tmpfs none "$HIDDEN" && eval "$ON_FAR" && TMPDIR=$FAR_TMPDIR eval "$*"' - "$@"
