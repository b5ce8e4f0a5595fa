#!/usr/bin/env bash
# Runs the MPI tests of a build as if on two nodes: the ranks alternate between two network namespaces with different
# host names, and all their messages go over TCP. The namespaces end with the script, and the machine's own network
# is not touched. It needs Open MPI 4, iproute2, and the right to make namespaces.
#
#   TEST/mpi/two_nodes.sh BUILD [REGEX]      REGEX chooses among ctest's names
set -euo pipefail

# mpirun calls the script in place of ssh, with a host and a command.
if [[ ${SECOND_NODE:-} ]]; then
  exec nsenter --target "$SECOND_NODE" --net --uts sh -c "${*:2}"
fi
(($#)) || { echo "usage: $0 BUILD [REGEX]" >&2 && exit 2; }
[[ ${FIRST_NODE:-} ]] || FIRST_NODE=1 exec unshare --map-root-user --net --uts "$0" "$@"

first=192.0.2.1 second=192.0.2.2
folder=$(mktemp -d)
coproc holder { exec unshare --net --uts sh -c 'echo && exec cat'; }
trap 'rm -r "$folder"; kill "$holder_PID"' EXIT
read -r <&"${holder[0]}"

start_node='hostname "$0" && ip link set lo up && ip address add "$1/24" dev wire && ip link set wire up'
ip link add name wire type veth peer name wire netns "$holder_PID"
sh -c "$start_node" first $first
nsenter --target "$holder_PID" --net --uts sh -c "$start_node" second $second
printf '%s slots=8\n' $first $second > "$folder/hosts"

export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMP_WAIT_POLICY=passive
export OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,tcp OMPI_MCA_mpi_yield_when_idle=1 OMPI_MCA_hwloc_base_binding_policy=none
export OMPI_MCA_orte_default_hostfile=$folder/hosts OMPI_MCA_rmaps_base_mapping_policy=node
export OMPI_MCA_plm_rsh_agent=$(realpath "$0") OMPI_MCA_orte_tmpdir_base=$folder

mapfile -t commands < <(ctest --test-dir "$1" -N -V -R "${2:-^mpi_(on|features|factors|unlike)}" |
  sed -n 's/^[0-9]*: Test command: //p')
((${#commands[@]})) || { echo "$1 has no such tests" >&2 && exit 2; }
for command in "${commands[@]}"; do
  echo "$command"
  SECOND_NODE=$holder_PID bash -c "$command --gtest_brief=1"
done
echo "All passed. The second node sent $(awk '$1 == "wire:" { print $2 }' /proc/net/dev) bytes to the first."
