#!/bin/sh
# A one-node Slurm with all its files in DIRECTORY, until standard input closes. Run it as root in namespaces of its own:
#   unshare --net --pid --fork --kill-child --mount-proc sh one-node-slurm.sh DIRECTORY
# It then has no network but loopback, and nothing that it starts outlives it.
set -eu
directory=$1
[ $$ = 1 ] || { echo 'Start this through unshare.' >&2; exit 1; }
ip link set lo up
# With 127.0.0.1 alone, the resolver takes the machine to have no IPv4.
ip addr add 127.0.0.2/8 dev lo

mkdir -p "$directory/state" "$directory/spool"
mungekey --create --keyfile="$directory/munge.key"
munged --foreground --force --key-file="$directory/munge.key" --socket="$directory/munge" --pid-file="$directory/munge.pid" \
  --seed-file="$directory/munge.seed" 2>"$directory/munge.log" &

# The node claims more cores and memory than it has, and GPUs that are only a count.
cat >"$directory/slurm.conf" <<CONF
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
AuthInfo=socket=$directory/munge
SlurmUser=root
StateSaveLocation=$directory/state
SlurmdSpoolDir=$directory/spool
SlurmctldPidFile=$directory/slurmctld.pid
SlurmdPidFile=$directory/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
JobAcctGatherType=jobacct_gather/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=sched_interval=1,sched_min_interval=0,batch_sched_delay=0
SlurmdParameters=config_overrides
MaxArraySize=3
KillWait=2
Epilog=$directory/epilog
GresTypes=gpu
NodeName=localhost NodeAddr=127.0.0.1 CPUs=$((4 * $(nproc))) RealMemory=100000 Gres=gpu:2
PartitionName=main Nodes=localhost Default=YES
PartitionName=gpu Nodes=localhost
CONF
# A job stays COMPLETING for as long as the file block-epilog exists.
printf '#!/bin/sh\nwhile [ -e "%s/block-epilog" ]; do /bin/sleep 0.1; done\n' "$directory" >"$directory/epilog"
chmod +x "$directory/epilog"
mknod "$directory/gpu0" c 1 3
mknod "$directory/gpu1" c 1 3
echo "Name=gpu File=$directory/gpu[0-1]" >"$directory/gres.conf"

export SLURM_CONF="$directory/slurm.conf"
until [ -S "$directory/munge" ]; do sleep 0.05; done
slurmctld -D >"$directory/slurmctld.log" 2>&1 &
slurmd -D -N localhost >"$directory/slurmd.log" 2>&1 &
cat >/dev/null
