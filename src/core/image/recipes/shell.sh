# shellcheck shell=bash
# The built-in shell workload.
debian_root curl git jq less openssh-client procps
pack root.sqfs .
