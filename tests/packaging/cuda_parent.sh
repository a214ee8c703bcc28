#!/usr/bin/env bash
# A parent that uses CUDA itself keeps its architectures, and Ketla follows those that it chose.
# The projects are only configured.
# shellcheck source=tests/packaging/common.sh
source "$(dirname "$0")/common.sh"

[[ -n $NVCC ]] || skip "this build has no CUDA"
export CUDACXX=$NVCC

# Lists the architectures for which a file would be compiled.
architectures() {
    grep "\"command\".*/$1 " parent/compile_commands.json | grep -o 'arch=compute_[0-9]*' |
        cut -d_ -f2 | xargs
}

# Ketla's own choice is then what a card of compute capability 8.6 needs.
mkdir path
printf '#!/bin/sh\necho 8.6\n' >path/nvidia-smi
chmod +x path/nvidia-smi
PATH=$scratch/path:$PATH
default=$("$NVCC" --dryrun -c -x cu /dev/null 2>&1 | sed -n 's/.*-D__CUDA_ARCH__=\([0-9]*\)0 .*/\1/p' | uniq)

for order in after before; do
    configure_parent -DFORM=add_subdirectory -DKETLA_CUDA=ON -DENABLE_CUDA=$order
    expect "$default" architectures kernel.cu
    expect 86 architectures elements.cu
done

configure_parent -DCMAKE_CUDA_ARCHITECTURES="$default"
expect "$default" architectures kernel.cu
expect "$default" architectures elements.cu
