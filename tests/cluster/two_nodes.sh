#!/bin/bash
# Runs a command on one rank here and two on another node, joined by a virtual cable. Usage, as root:
#   unshare --net --mount --uts two_nodes.sh COMMAND...
set -e
hostname near
mount -t tmpfs none /run
printf '127.0.0.1 localhost\n10.0.0.1 near\n10.0.0.2 far\n' > /run/hosts
mount --bind /run/hosts /etc/hosts
ip netns add far
ip link add cable type veth peer name cable netns far
ip address add 10.0.0.1/24 dev cable
ip -netns far address add 10.0.0.2/24 dev cable
for device in lo cable; do
    ip link set "$device" up
    ip -netns far link set "$device" up
done
until ip link show cable | grep -q "state UP" && ip -netns far link show cable | grep -q "state UP"; do sleep 0.05; done
mount -t sysfs none /sys # UCX looks there for network devices
export UCX_TLS=tcp,self UCX_NET_DEVICES=cable
mpirun -launcher ssh -launcher-exec "$(dirname "$0")/ssh_to_node.sh" -hosts near:1,far:2 -wdir / "$@"
