#!/bin/bash
# Runs a two-node Slurm until it is killed. Usage, as root:
#   unshare --net --mount --uts --pid --fork --kill-child --mount-proc slurm_up.sh FOLDER
# Nothing of it can be seen or reached outside those namespaces.
set -e
D=$1
mkdir -p "$D"/{state,spool/n1,spool/n2}
hostname head
mount -t tmpfs none /dev/shm # MPICH names its segments by job id, and would meet those that an earlier cluster left
ip link set lo up
ip address add 127.0.0.2/8 dev lo # Slurm wants a second address
echo "127.0.0.1 localhost head n1 n2" > "$D/hosts"
mount --bind "$D/hosts" /etc/hosts
cat > "$D/slurm.conf" <<CONF
ClusterName=test
SlurmctldHost=head
SlurmUser=root
AuthInfo=socket=$D/munge.sock
StateSaveLocation=$D/state
SlurmdSpoolDir=$D/spool/%n
SlurmctldPidFile=$D/slurmctld.pid
SlurmdPidFile=$D/slurmd-%n.pid
SlurmctldLogFile=$D/slurmctld.log
SlurmdLogFile=$D/slurmd-%n.log
TmpFS=$D/spool/%n
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_Core
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_interval=1
PreemptType=preempt/partition_prio
PreemptMode=CANCEL
ReturnToService=2
KillWait=15
NodeName=n1 Port=16821 CPUs=8 RealMemory=8000
NodeName=n2 Port=16822 CPUs=8 RealMemory=8000
PartitionName=usual Nodes=n1,n2 Default=YES
PartitionName=patient Nodes=n1,n2 PreemptMode=REQUEUE
PartitionName=urgent Nodes=n1,n2 PriorityTier=2
CONF
export SLURM_CONF=$D/slurm.conf
mungekey --create --keyfile="$D/munge.key"
munged --force --key-file="$D/munge.key" --socket="$D/munge.sock" --pid-file="$D/munged.pid" \
    --log-file="$D/munged.log" --seed-file="$D/munged.seed"
slurmctld -c
for node in n1 n2; do
    unshare --uts bash -c "hostname $node; slurmd -N $node"
done
until [[ $(sinfo --noheader --partition=usual --format='%D %t') == "2 idle" ]]; do sleep 0.1; done
echo ready
sleep infinity & # as process 1, this shell reaps the daemons' orphans while it waits
wait
