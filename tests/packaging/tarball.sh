#!/usr/bin/env bash
# The tarball unpacks into one folder, which works where it lands.
# shellcheck source=tests/packaging/common.sh
source "$(dirname "$0")/common.sh"

cpack --config "$BUILD/CPackConfig.cmake" -C "$CONFIG" -G TGZ -B "$scratch/packed"
mkdir unpacked
tar -xzf packed/*.tar.gz -C unpacked
name=ketla-$VERSION-linux-$(uname -m)
expect "$name" ls unpacked

check_command "$scratch/unpacked/$name"
build_by_find_package "$scratch/unpacked/$name"
check_consumer found/from_c
